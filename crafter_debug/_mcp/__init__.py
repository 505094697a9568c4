"""The MCP server: a few tools over `AsyncClient`. Never loaded in a host."""
