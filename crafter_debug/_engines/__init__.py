"""What is particular to one game engine. Nothing here imports an engine that the game has not."""
