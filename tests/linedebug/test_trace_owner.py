"""The one owner of the trace function."""

import re
import sys

import pytest
from support import ROOT

from crafter_debug._linedebug.hook import NOTHING, real_file
from crafter_debug._linedebug.settrace_hook import SettraceHook
from crafter_debug._linedebug.trace_owner import trace_owner


def jump():
    return "jumped"


AT_JUMP = NOTHING._replace(
    lines={real_file(__file__): frozenset([jump.__code__.co_firstlineno + 1])}
)


class Heard:
    """A listener for the line debugger's hook, and a borrower's trace function."""

    def __init__(self):
        self.by = []

    def on_line(self, frame):
        self.by.append("debugger")

    def on_call(self, frame, event, arg):
        if frame.f_code is jump.__code__:
            self.by.append("borrower")


@pytest.fixture
def heard():
    earlier = sys.gettrace()  # of a coverage tool, say
    sys.settrace(None)
    yield Heard()
    sys.settrace(earlier)


def test_the_line_debugger_gets_back_what_was_borrowed(heard):
    hook = SettraceHook(heard)
    hook.subscribe(AT_JUMP)
    jump()
    trace_owner.borrow(heard.on_call, [], print)
    jump()
    other_tool = hook.other_tool()
    trace_owner.give_back()
    jump()
    hook.subscribe(NOTHING)
    jump()
    assert heard.by == ["debugger", "borrower", "debugger"]
    assert other_tool is None and sys.gettrace() is None


def test_a_breakpoint_that_is_set_meanwhile_waits_and_does_not_displace_the_borrower(heard):
    hook = SettraceHook(heard)
    trace_owner.borrow(heard.on_call, [], print)
    hook.subscribe(AT_JUMP)
    jump()
    trace_owner.give_back()
    jump()
    hook.subscribe(NOTHING)
    assert heard.by == ["borrower", "debugger"]


def test_a_running_frame_is_traced_only_until_the_trace_function_is_given_back(heard):
    here, lines = sys._getframe(), []
    trace_owner.borrow(heard.on_call, [here], lambda frame, *_: lines.append(frame.f_lineno))
    first = here.f_lineno
    trace_owner.give_back()
    assert lines == [first, first + 1] and here.f_trace is None


def test_it_is_lent_to_one_borrower_at_a_time(heard):
    trace_owner.borrow(heard.on_call, [], print)
    try:
        with pytest.raises(RuntimeError, match="already lent"):
            trace_owner.borrow(print, [], print)
        jump()
    finally:
        trace_owner.give_back()
    assert heard.by == ["borrower"]


def test_no_other_module_sets_the_trace_function():
    use = re.compile(r"""sys\.settrace\(|sys\.monitoring\.|["']monitoring["']|\.f_trace =""")
    files = (ROOT / "crafter_debug").rglob("*.py")
    assert [x.name for x in files if use.search(x.read_text("utf-8"))] == ["trace_owner.py"]
