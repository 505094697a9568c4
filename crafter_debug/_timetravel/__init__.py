"""Records what reaches a game, and hands it back. Start reading at `deck` and `rig`."""
