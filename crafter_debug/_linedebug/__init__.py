"""Line debugging: breakpoints in the game's code, and steps over, into and out of calls.

`debugger` decides where to stop, and `line_stop` holds the game there. A `hook` reports lines and
calls to it, and only `trace_owner` asks Python for those.
"""
