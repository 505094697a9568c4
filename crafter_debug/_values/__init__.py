"""The app's values as plain data (`snapshots`), and what clients send as the app's (`conversion`).

Functions of their arguments alone: no session, and no threads.
"""
