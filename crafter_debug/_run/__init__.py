"""`run` and `launch`: `parent` starts and ends a game's process, and `child` is that process."""
