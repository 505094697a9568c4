"""A game's dealings with the disk and the world.

While it is first run, `audit` notes what it changes. When it is run again, `sandbox` takes its
changes, `redirect` leads Python's calls there, and `audit` refuses whatever would get past.
`databases` does both for sqlite and dbm, and `commands` puts the output of commands on the tape.
`callers` tells the game's calls from ours, and `open_writes` knows what is only half written.
"""
