"""Imported by rules.py on its fifth tick."""

loaded = True  # loaded
