"""A request from its arrival to its one reply. Start reading at `pending`."""
