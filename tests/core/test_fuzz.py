"""Whatever is sent gets one answer that can be packed, and the host goes on.

FUZZ_EXAMPLES=50000 runs it at length.
"""

import os

import msgpack
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import Local

import crafter_debug as debug
from crafter_debug._protocol.framing import pack, unpack_request
from crafter_debug._protocol.operations import OPERATIONS
from crafter_debug.testing import Inbox

EXPRESSIONS = [
    "world",
    "world.ticks",
    "box[0]",
    "box",
    "n",
    "1 / 0",
    "",
    "(",
    "x := 1",
    "*box",
]
EXPRESSIONS += [
    "lambda: 0",
    "await x",
    "_1",
    "\udc80",
    "list",
    "deque",
    "max",
    "all",
    "ctrl+",
]
WORDS = [
    "1,2",
    "[",
    "a=",
    "=",
    "b=[1]",
    "{1}",
    "{'x': 1}",
    "1e999",
    "-",
    "'",
    "none",
    "d={1: 2}",
    "9" * 5000,
]
numbers = st.integers(-2, 5) | st.integers() | st.floats()
texts = st.sampled_from(EXPRESSIONS + WORDS) | st.text("ab1.,[]()'\"= \n\0é", max_size=6)
leaves = st.none() | st.booleans() | numbers | texts | st.binary(max_size=2)
kinds = st.sampled_from(["int", "float", "str", "bytes", "map", "cut", "object", "error", 1])
values = st.recursive(
    leaves,
    lambda part: (
        st.lists(part, max_size=4)
        | st.dictionaries(texts | st.integers(0, 1), part, max_size=2)
        | st.fixed_dictionaries(
            {"$": kinds}, optional=dict.fromkeys(["value", "items", "escaped", "base64"], part)
        )
    ),
    max_leaves=6,
)
likely = texts | st.lists(texts, max_size=3) | st.integers(0, 3) | st.booleans() | values


@st.composite
def requests(draw):
    op = draw(st.sampled_from([*OPERATIONS, "call", "call", "set", "set"]))
    fields = [name for name in OPERATIONS[op].__struct_fields__ if name != "force"]
    params = draw(st.fixed_dictionaries({}, optional=dict.fromkeys(fields, likely)))
    if op == "call":
        params["name"] = "take"
    if op == "set":
        params["target"] = draw(st.sampled_from([f"box[{n}]" for n in range(7)] + EXPRESSIONS))
    envelope = st.dictionaries(
        st.sampled_from(["id", "timeout", "deadline", "patience"]), values, max_size=1
    )
    return {"op": op, "params": params, **draw(st.just({}) | envelope)}


def take(
    a: list[tuple[int, str]] | None = None, b: set[float] = (), c=None, *, d: dict[int, bytes] = 0
):
    return a, b, c, d


@pytest.mark.slow
@settings(max_examples=int(os.environ.get("FUZZ_EXAMPLES", 150)))
@given(st.lists(requests(), min_size=1, max_size=6))
def test_any_request_gets_exactly_one_answer(batch):
    with debug.Session(listen=False) as session:
        host, inboxes = Local(session), [Inbox() for _ in batch]
        session._core.pump.never_wait()  # As in a Harness. Nobody could end a stop at a line.
        session.command(take)
        session.expose(box=[1, "a", (1.0, 2.0), {"k": [1]}, {1}, None, [(1, 2)]])
        session.set_capture(lambda: debug.Pixels(bytes(12), (2, 2)))
        for request, inbox in zip(batch, inboxes, strict=True):
            session.handle({"token": session.token, **request}, inbox)
            host.frame(2)
        assert host.ask("log") and host.ask("get", expr="1") == 1
    for inbox in inboxes:
        [reply] = inbox.replies
        pack(reply)
        # Our own code must never be what raised.
        data = {} if reply["ok"] else reply["error"]["data"]
        assert not data.get("internal"), data["traceback"]


@settings(max_examples=int(os.environ.get("FUZZ_EXAMPLES", 150)))
@given(st.lists(st.tuples(st.integers(0, 60), st.binary(max_size=3)), min_size=1, max_size=3))
def test_a_damaged_request_is_read_or_refused(damage):
    params = {"name": "take", "args": [[1, 2.5], {"a": b"b"}]}
    body = bytearray(msgpack.packb({"id": 1, "token": "t", "op": "call", "params": params}))
    for at, junk in damage:
        body[at : at + 1] = junk
    try:
        assert isinstance(unpack_request(body), dict)
    except debug.DebugError as error:
        assert error.code == "bad_request"
