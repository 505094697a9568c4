"""What we need of Python and of the operating system: patches, stack frames and processes.

`code_origin` decides whose code a frame is. Nothing here knows of sessions.
"""
