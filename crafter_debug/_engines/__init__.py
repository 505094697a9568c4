"""Support for game engines, with one folder for each.

`base` is the interface that a folder implements, and `registry` lists the folders. Those two, and
each folder's `declaration`, are plain data that any layer may import. `loaded` imports the code
that runs in the game's process. `standard_time`, `dates` and `opengl` serve every engine.

Nothing here imports an engine: each is patched once the game has imported it.
"""
