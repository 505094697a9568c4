"""pyglet 2, and arcade, which is built on it.

Start reading at `declaration`, then `adapter`. `events` says how input comes to be on a tape.
"""
