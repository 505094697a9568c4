"""How a game is to be run: the options of `run` and `launch`, and the command that they make."""
