"""Turns traces and films into summaries, plots and sheets, for the front ends to share."""
