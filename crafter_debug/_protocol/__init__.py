"""What host and client agree on: operations, results, messages, errors, framing and limits.

No I/O and no threads.
"""
