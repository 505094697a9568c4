"""The game's side of `explore`: plays one trial, and reports what was new in it."""
