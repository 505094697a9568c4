"""pygame and pygame-ce. Start reading at `declaration`, and then `adapter`."""
