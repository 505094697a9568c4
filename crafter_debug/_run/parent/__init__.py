"""Starts and ends a game's process, from outside it. Inside, `_run.child` takes over."""
