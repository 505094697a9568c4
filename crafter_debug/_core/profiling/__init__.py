"""How long each tick's work took, and which functions took that time."""
