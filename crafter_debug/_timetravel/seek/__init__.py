"""`seek`, `rewind` and `restart`, which put a new generation of the game in the old one's place.

`service` takes the requests. `departure` is the old generation's half of a seek, and `arrival` the
new one's. They talk in `messages` over a `link`.
"""
