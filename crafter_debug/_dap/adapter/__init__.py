"""The adapter: `serving` reads requests, `session` owns all state, and `editor` all output."""
