"""The inspector: a web page for one game, and the server that it talks to.

The server is one more client of the game's host. `page/` holds the page, as plain ES modules. Each
open page has one WebSocket, on which it asks the `questions`.
"""
