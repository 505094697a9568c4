"""Finds out whether a replay is the run that its tape recorded.

On each tick, `divergence` describes the game: its variables, the state of `random` and its picture.
`sample` chooses the variables, and `figures` turns each value into something small to compare.
The two `version_1` modules do the same for tapes of that version, and never change.
"""
