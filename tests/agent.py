"""The MCP server as a process, through the SDK's client."""

import base64
import contextlib
import os

from mcp import Client, StdioServerParameters
from support import CLI, picture, strict_json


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
    env = {name: os.environ[name] for name in ("CRAFTER_DEBUG_DIR", "CRAFTER_DEBUG_TAPES")}
    async with Client(
        StdioServerParameters(command=CLI[0], args=[*CLI[1:], "mcp"], env=env, cwd=cwd), mode=mode
    ) as client:
        yield Agent(client)
