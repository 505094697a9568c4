"""Finds faults by playing a game, and leaves each as a test. It runs outside the game's process.

The game's side of it is in `_run/child/exploring/`.
"""
