"""What `memory` costs in a game with a large heap."""

from __future__ import annotations

from collections.abc import Iterator

from measuring import HERE, Row, at_most, each_of, interleaved, row

import crafter_debug as debug


@row
def memory_of_a_million_objects() -> Iterator[Row]:
    with debug.launch(HERE / "million.py", timeout=60) as game:
        found = game.memory(10)
        assert found["growth"][0]["holder"] == "kept"
        collect = each_of(1, lambda: game.get("__import__('gc').collect()"))
        times = interleaved(each_of(1, lambda: game.memory(10)), collect, rounds=7)
    work = f"`memory` of {found['objects']:,} objects, in three censuses"
    yield at_most(100, work, "one `gc.collect()`", times)
