"""Brings edited functions into a live game, by giving its function objects new code.

An `Outline` is one text of a file, taken apart into its definitions. `Heap` finds what the game has
made from that file. From the two, a `Plan` works out what to swap, add and refuse, and changes
nothing until it is applied. `Reloader` does that for a request, and for a reload on a tape.
"""
