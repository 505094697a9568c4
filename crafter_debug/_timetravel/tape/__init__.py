"""Tapes as files: their records, and how they are written, read and stored. See docs/tapes.md."""
