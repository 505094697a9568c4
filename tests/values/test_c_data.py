"""cffi's structs, arrays and pointers as values."""

import mmap

import pytest

from crafter_debug._timetravel.checks.sample import StateSampler
from crafter_debug._timetravel.program_files import ProgramFiles
from crafter_debug._values import c_data
from crafter_debug._values.coerce import coerce_like
from crafter_debug._values.conversion import Mismatch, ShellText
from crafter_debug._values.shapes import is_opaque
from crafter_debug._values.snapshots import snapshot

ffi = pytest.importorskip("cffi").FFI()
ffi.cdef("""
    typedef struct Point { float x, y; } Point;
    typedef struct Hit { bool is_hit; Point at; unsigned char tint[2]; } Hit;
    typedef struct Sprite { Point *corners; int count; } Sprite;
    typedef struct Texture { unsigned id; } Texture;
""")


def hit():
    return ffi.new("Hit *", [True, [1.5, 2], [3, 250]])[0]


def test_structs_and_arrays_are_read_and_only_owning_pointers_are_followed():
    assert snapshot(hit()) == {"is_hit": True, "at": {"x": 1.5, "y": 2}, "tint": [3, 250]}
    assert snapshot(ffi.new("Point *", [1, 2])) == {"x": 1, "y": 2}
    assert snapshot([ffi.new("int *", 5), ffi.new("char[9]", b"hi")]) == [[5], b"hi"]
    wild = ffi.new("Sprite *", [ffi.cast("Point *", 8), 1])
    assert snapshot(wild)["corners"] == {"$": "object", "type": "Point *", "fields": {}}


def test_a_struct_in_freed_memory_is_an_error_and_no_crash():
    with mmap.mmap(-1, 2**22) as memory:
        with ffi.from_buffer(memory) as start:
            inside = (ffi.cast("Point *", start) + 2**18)[0]
        assert snapshot(inside) == {"x": 0, "y": 0}
    assert snapshot(inside)["message"] == "unreadable Point: its memory has been freed"


def test_only_what_lies_whole_in_its_own_memory_is_checked():
    whole = hit()
    assert c_data.content_of(whole) == (True, 1.5, 2, 3, 250) and not is_opaque(whole)
    assert c_data.content_of(ffi.new("int *", -5)) == (-5,)
    assert bytes(c_data.content_of(ffi.new("char[3]", b"hi"))) == b"hi\0"
    assert c_data.content_of(whole.at) is None and not is_opaque(whole.at)
    assert c_data.content_of(ffi.new("Hit[2]")) is None  # Its padding may hold anything.
    for partial in (ffi.new("Sprite *"), ffi.new("Texture *")[0], ffi.cast("int *", 8)):
        assert c_data.content_of(partial) is None and is_opaque(partial)


def test_a_replay_checks_each_by_its_own_type_and_no_list_of_them_as_a_constant(tmp_path):
    figure_of = StateSampler(ProgramFiles(tmp_path), lambda name, value: False).figure_of
    assert figure_of(ffi.new("char[3]", b"hi")) != figure_of(ffi.new("char[3]", b"ho"))
    assert figure_of(hit()) == (True, 1.5, 2, 3, 250)
    assert figure_of([hit()]) == figure_of(ffi.new("Sprite *")) == figure_of(object())


def test_a_struct_is_set_from_all_its_fields_or_from_named_ones():
    old = hit()
    assert snapshot(coerce_like(old.at, ShellText("3, 4.5"))) == {"x": 3, "y": 4.5}
    assert snapshot(coerce_like(old, {"at": {"y": 7}})) == snapshot(old) | {
        "at": {"x": 1.5, "y": 7}
    }
    for wrong in (ShellText("1"), {"z": 1}, ["left", 2]):
        with pytest.raises(Mismatch, match=r"expected a Point \(x, y\)"):
            coerce_like(old.at, wrong)
