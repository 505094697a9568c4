"""Follows what a game draws, for `pick` and `overlay`. A *draw* is one call that draws.

An engine keeps a `DrawLog` of each frame, but only while somebody asks for it.
"""
