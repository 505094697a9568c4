"""Follows pygame's draws from the surface that each is made on to the window."""
