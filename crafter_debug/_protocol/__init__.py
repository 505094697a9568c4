"""What host and client agree on: operations, messages, errors, framing and limits.

No I/O and no threads.
"""
