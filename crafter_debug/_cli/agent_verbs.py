"""Verbs for coding agents and editors."""

from __future__ import annotations

import importlib.util
from pathlib import Path

import click

from .._platform.collector import no_collections
from .verb import local_verb


@local_verb("mcp")
def mcp() -> None:
    """Run the Model Context Protocol (MCP) server, through which a coding agent uses the debugger.

    Register this command with the agent, which starts it and talks to it on standard input and
    output.
    """
    if importlib.util.find_spec("mcp") is None:
        raise click.ClickException(
            "The MCP server needs the extra `mcp`. Install it with: "
            'pip install ".[mcp]", in a clone of crafter-debug.'
        )
    with no_collections():
        from .._mcp.server import serve

    serve()


@local_verb("dap")
def dap() -> None:
    """Run the debug adapter, through which an editor such as VS Code uses the debugger.

    The editor starts this command, and talks to it on standard input and output.
    """
    with no_collections():
        from .._dap.adapter.serving import serve
        from .console import VerbProcess

    serve(VerbProcess)


@local_verb("guide")
def guide() -> None:
    """Print a short guide, in the form of a SKILL.md, for a coding agent that works in a shell."""
    click.echo(Path(__file__).with_name("guide.md").read_text(encoding="utf-8"), nl=False)
