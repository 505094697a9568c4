"""Runs an unmodified game under a session: `options` and `process` outside it, the rest inside."""
