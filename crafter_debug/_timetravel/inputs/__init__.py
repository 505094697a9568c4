"""What reaches a game through Python itself: entropy, the time zone, addresses and threads."""
