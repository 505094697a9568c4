"""The trio thread: feeds requests from loopback sockets to the core, and carries replies back."""
