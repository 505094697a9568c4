"""Starts and ends a game's process, from outside it. Inside, `_runner` takes over."""
