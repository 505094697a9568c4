"""The Debug Adapter Protocol. `serving` reads requests, `session` owns all state and output."""
