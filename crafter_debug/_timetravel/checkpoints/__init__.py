"""Checkpoints, from which a game runs again without starting at its first line.

A *checkpoint* is a forked process of the game's, which sleeps at the end of one tick. It never runs
itself. To *wake* it is to fork it once more. That *copy* replays the tape from there, either to
answer a query and end, or to become the game's next generation.
"""
