"""Input plans, and the names of the keys in them. Both are the same for every engine."""
