"""Plain data as text, plots, contact sheets and CSV, for people to read."""
