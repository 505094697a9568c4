"""The Python clients. They know the wire and the descriptors, and nothing of the host."""
