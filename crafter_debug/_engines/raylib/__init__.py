"""raylib, through either of its modules: `raylib`, and `pyray`, which is built on that."""
