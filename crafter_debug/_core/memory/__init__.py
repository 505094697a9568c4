"""Finds what grows in the game's memory, and what holds it.

A *census* (`census.py`) walks all that the game can reach from its *roots* (`roots.py`), and adds
up the objects' sizes (`sizes.py`) by *path*. A path is an expression without its indexes and keys,
such as `enemies[*].trail[*]`, so it stays the same while objects come and go. `growth.py` compares
a few censuses, and `holders.py` finds the container behind each path that grew.
"""
