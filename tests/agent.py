"""The MCP server, through the SDK's client."""

import base64
import contextlib
import os

from mcp import Client, StdioServerParameters
from support import CLI, picture, strict_json

from crafter_debug._mcp.games import Games
from crafter_debug._mcp.server import open_server


class Agent:
    def __init__(self, client):
        self.client = client

    async def __call__(self, tool, error=None, /, **arguments):
        self.last = await self.client.call_tool(tool, arguments)
        text, *images = self.last.content
        self.body = body = strict_json(text.text)
        assert body == self.last.structured_content and len(text.text) <= 8_000
        assert (self.last.is_error, body.get("error", {}).get("code")) == (bool(error), error), body
        self.game, self.debugger = body.get("game"), body.get("debugger")
        self.pictures = [picture(base64.b64decode(image.data)) for image in images]
        return body["error"] if error else body["result"]


@contextlib.asynccontextmanager
async def serving(mode="auto", cwd=None):
    """As a process, on standard input and output."""
    env = {name: os.environ[name] for name in ("CRAFTER_DEBUG_DIR", "CRAFTER_DEBUG_TAPES")}
    async with Client(
        StdioServerParameters(command=CLI[0], args=[*CLI[1:], "mcp"], env=env, cwd=cwd), mode=mode
    ) as client:
        yield Agent(client)


@contextlib.asynccontextmanager
async def serving_here():
    """In this process, for a test of the tools alone. Loading the SDK takes a process a second."""
    games = Games()
    try:
        async with open_server(games) as server, Client(server) as client:
            yield Agent(client)
    finally:
        games.end_all()
