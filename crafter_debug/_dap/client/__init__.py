"""Drives any debug adapter, such as a native debugger's. Start reading at `debugger`."""
