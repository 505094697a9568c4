"""The game's process. Its one argument is `Options` as JSON."""

import sys

if __name__ == "__main__":
    if not sys.flags.safe_path:
        del sys.path[0]  # The game's own `queue.py` or `select.py` must not stand in for ours.
    __name__ = f"{__package__}.__main__"  # Or this frame would pass for the game's.
    preloaded = set(sys.modules)

    from ..._platform.collector import no_collections

    with no_collections():
        import json

        from .main import main

        if json.loads(sys.argv[1]).get("query_file") is None:  # Only then is there a socket.
            from ..._transport import server  # noqa: F401

    main(sys.argv[1], preloaded)
