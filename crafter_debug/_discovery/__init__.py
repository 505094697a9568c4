"""How hosts announce themselves, and how clients tell the living from the dead."""
