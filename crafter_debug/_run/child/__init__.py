"""The process that `run` starts: an unmodified game under a session. Start reading at `runner`."""
