"""`seek`, `rewind` and `restart`, which replace the game's process. Start reading at `service`."""
