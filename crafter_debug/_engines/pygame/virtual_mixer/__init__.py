"""pygame's mixer on game time.

SDL's mixer runs on a thread of its own, by the real clock. So under virtual time the game is not
told what that mixer is doing. `channels.py` and `music.py` work out from game time what is playing,
by SDL's rules, and answer from that. SDL still gets each call, so that the sounds are heard.
"""
