"""What users' programs are written against stays, and says each thing in one way."""

import inspect

import pytest
import surface
from surface import OPERATIONS, REQUIRED, TOOLS, VERBS, default_of, defaults_of

import crafter_debug as debug
import crafter_debug.testing
from crafter_debug._options.options import choice_fields

#: The operations behind a method, verb or tool, where it is not just the one of its name.
BEHIND = {
    "follow_log": ["log"],
    "commands": ["describe"],
    "break": ["add_break"],
    "control": ["pause", "resume", "press"],
}
#: What each front end takes besides: how to reach the host, or to type or show a thing.
METHODS_OWN = {"timeout", "get more", "step ticks", "rewind ticks", "trace count"}
VERBS_OWN = {"instance", "timeout", "as_json", "words", "csv", "plot"}
VERBS_OWN |= {"break listing", "break remove", "observe most", "screenshot file", "trace no_step"}
VERBS_OWN |= {"memory no_step", "overlay clear", "screenshot no_overlay"}
VERBS_OWN |= {"play file", "play sheet", "play gif"}
VERBS_OWN |= {
    "move point",
    "click point",
    "drag points",
    "step sheet",
    "step gif",
    "stack everything",
    "profile speedscope",
}
VERBS_OWN |= {"get raw"}  # The opposite of `short`, which people get unasked.
VERBS_OWN |= {"ticks_synonym", "count_synonym"}


def test_nothing_is_lost_and_nothing_is_public_by_accident():
    now, pinned = surface.current(), surface.pinned()
    assert sorted(pinned - now) == [], "programs rely on these"
    assert sorted(now - pinned) == [], "if these are meant for good, run: python tests/surface.py"


def test_every_public_name_is_documented():
    named = [getattr(x, name) for x in (debug, crafter_debug.testing) for name in x.__all__]
    members = [x for cls in named for name, x in vars(cls).items() if name[0] != "_"]
    assert [x for x in [*named, *filter(inspect.isfunction, members)] if not x.__doc__] == []
    assert [x for x in named if x.__doc__.startswith(f"{x.__name__}(")] == []  # as generated


def test_every_operation_has_a_method():
    assert {op for op in OPERATIONS if not hasattr(debug.Client, op)} == {"cancel"}


def parameters_behind(name):
    behind = [OPERATIONS[op] for op in BEHIND.get(name, [name]) if op in OPERATIONS]
    return {key: default for op in behind for key, default in defaults_of(op).items()}


def methods():
    for name, method in vars(debug.Client).items():
        if name in OPERATIONS or name in BEHIND:
            _, *parameters = inspect.signature(method).parameters.values()
            yield name, {each.name: each.default for each in parameters}


def verbs():
    for name, verb in VERBS.items():
        if name in OPERATIONS or name in BEHIND:
            yield name, {each.name: default_of(each) for each in verb.params}


def tools():
    return ((name, defaults_of(tool.arguments)) for name, tool in TOOLS.items())


@pytest.mark.parametrize(("front_end", "own"), [(methods, METHODS_OWN), (verbs, VERBS_OWN)])
def test_a_parameter_has_its_operations_name(front_end, own):
    strangers = [
        f"{name} {key}"
        for name, parameters in front_end()
        for key in parameters.keys() - parameters_behind(name).keys() - own
    ]
    assert sorted(set(strangers) - own) == []


@pytest.mark.parametrize("front_end", [methods, verbs, tools])
def test_a_parameter_has_its_operations_default(front_end):
    """With none of its own, a front end leaves it to the host."""
    pairs = [
        (f"{name} {key}", ours, theirs[key])
        for name, parameters in front_end()
        for key, ours in parameters.items()
        if key in (theirs := parameters_behind(name)) and ours not in (None, REQUIRED, (), [])
    ]
    assert pairs
    assert [pair for pair in pairs if pair[1] != pair[2]] == []


def test_an_option_is_spelled_as_its_parameter():
    odd = {
        max(each.opts, key=len)
        for verb in VERBS.values()
        for each in verb.params
        if each.opts[0][0] == "-" and f"--{each.name.replace('_', '-')}" not in each.opts
    }
    verbs_own = {"--json", "--list", "--all", "--count", "--ticks"}
    assert odd - verbs_own == {"--assert", "--no-checkpoints", "--no-hotkeys"}


def test_a_tools_argument_is_named_after_an_operation_or_a_parameter():
    known = {*OPERATIONS, *(key for op in OPERATIONS for key in parameters_behind(op))}
    local = ("native", "launch", "explore", "export")  # These have no operation behind them.
    given = {key for name, keys in tools() if not name.startswith(local) for key in keys}
    own = {"instance", "timeout", "action", "show", "remove", "cursor", "plot", "sheet", "raw"}
    assert given - known == own


def test_the_ways_to_explore_agree():
    function = inspect.signature(debug.explore).parameters.keys()
    assert defaults_of(TOOLS["explore"].arguments).keys() <= function
    verbs_own = {"words", "no_checkpoints", "as_json"}
    assert {each.name for each in VERBS["explore"].params} - function == verbs_own


def test_the_ways_to_launch_agree():
    function = {x.name: x.default for x in inspect.signature(debug.launch).parameters.values()}
    del function["timeout"]  # That is the client's.
    assert defaults_of(TOOLS["launch"].arguments) == function | {"args": []}
    # A person sees a running window by default, and sets the folder and the variables in the shell.
    verb = {each.name for each in VERBS["run"].params}
    assert function.keys() - verb == {"script", "args", "cwd", "env"}
    # Only the function spells the declared options again, so that editors see its signature.
    declared = {name: default for name, _, default in choice_fields(headless=True, paused=True)}
    program = {"script": None, "module": None, "args": (), "cwd": None, "env": None}
    assert function == program | declared
