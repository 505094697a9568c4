"""pygame and pygame-ce. Start reading at `adapter`."""
