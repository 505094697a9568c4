"""The adapter for editors. `serving` reads requests, and `session` owns all state and output."""
