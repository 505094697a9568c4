"""What we need of Python and of the operating system, with nothing of games or sessions in it."""
