"""Evaluates the Python that clients send, against the app's own variables."""
