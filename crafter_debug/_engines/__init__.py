"""What is particular to one game engine, behind the interface in `adapter`.

Nothing here imports an engine: each is patched once the game has imported it.
"""
