import itertools

import msgpack
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import framed

from crafter_debug import DebugError
from crafter_debug._protocol.framing import BrokenFraming, FrameReader, pack, unpack, unpack_request

messages = st.dictionaries(st.text(max_size=5), st.binary() | st.text() | st.integers(0, 2**63))


@given(st.lists(messages, max_size=5), st.lists(st.integers(0, 300)))
def test_messages_survive_any_split(sent, cuts):
    data, reader, received = b"".join(map(pack, sent)), FrameReader(), []
    for start, end in itertools.pairwise([0, *sorted(cuts), None]):
        reader.feed(data[start:end])
        while (body := reader.next_body()) is not None:
            received.append(unpack(body))
    assert received == sent


@given(st.binary(max_size=40))
def test_any_body_is_a_map_or_our_own_error(body):
    try:
        assert unpack_request(body) == unpack(body) or b"\xff" in body or b"\x7f" in body  # NaN
    except DebugError as error:
        assert error.code in ("bad_request", "too_large")


def test_the_bytes_are_a_length_and_a_map():
    assert pack({"a": 1}) == b"\x00\x00\x00\x04" + msgpack.packb({"a": 1})


def test_the_limit_is_refused_on_the_header_alone():
    reader = FrameReader(limit=10)
    reader.feed(framed(b"x" * 10) + (11).to_bytes(4))
    assert reader.next_body() == b"x" * 10
    with pytest.raises(BrokenFraming, match="11 bytes"):
        reader.next_body()
