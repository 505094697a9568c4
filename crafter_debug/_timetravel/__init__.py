"""Time travel: records what reaches a game, replays it, and answers questions about it."""
