"""One idea has one name and one default in the protocol, Python, the CLI, MCP and the page.

The tables here are the differences that are meant. docs/cli.md explains them to users.
"""

import inspect
import re

import click
import pytest
from support import ROOT, cli_here, python, refusal
from surface import OPERATIONS, REQUIRED, TOOLS, VERBS, default_of, defaults_of

import crafter_debug as debug
from crafter_debug._cli.main import ALIASES, main
from crafter_debug._cli.verb import Synonym
from crafter_debug._explore.export import export
from crafter_debug._protocol import limits
from crafter_debug._protocol.choices import SEVERITIES
from crafter_debug.testing import Harness

#: What has no operation behind it. These functions are what the other front ends are held to.
FUNCTIONS = {"launch": debug.launch, "explore": debug.explore, "export": export}
FUNCTIONS |= {"instances": debug.instances, "tapes": debug.tapes}

#: Where a front end has no method, verb or tool of that very name: which one does the work.
DONE_BY = {
    "python": {},
    "cli": {"launch": "run", "instances": "ls", "describe": "commands"}
    | dict.fromkeys(["add_break", "remove_break", "breaks"], "break"),
    "mcp": {"play": "step", "exec": "set", "rewind": "seek", "restart": "seek"}
    | dict.fromkeys(["add_break", "remove_break", "breaks"], "break")
    | dict.fromkeys(["describe", "metrics", "stack", "modules", "source"], "status")
    | dict.fromkeys(["inspect", "find", "locals"], "get")
    | dict.fromkeys(["pause", "resume", "speed", "press", "next", "into", "out"], "control")
    | dict.fromkeys(["type", "move", "click", "drag"], "step")
    | dict.fromkeys(["observe", "changes"], "wait"),
}
FOR_A_LIVE_VIEW = {"film", "hold", "read", "search", "tick_times"}
ABSENT = {
    "python": {"cancel", "export"},
    "cli": {"cancel", "changes", "modules", "source", *FOR_A_LIVE_VIEW},
    "mcp": {"cancel", *FOR_A_LIVE_VIEW},
}

#: Parameters that only the debugger's own clients need, and that a front end may leave out.
PLUMBING = {"progress", "short", "owned", "take_over", "handle", "data_only", "painted", "quick"}
#: The other parameters that a front end does not have under their own name.
LEFT_OUT = {
    "python": {
        "call": "words",  # as typed in a shell
        "set": "text",
        "get": "exprs expand",  # It takes several in `expr`, and never has the short form.
        "locals": "offset limit",  # It reads every page.
        "log": "follow",  # follow_log()
        "step": "move click drag button type plan",  # Each has a method.
        **dict.fromkeys(["next", "into", "out"], "wait"),
    },
    "cli": {
        "launch": "script args cwd env timeout",  # The shell has the folder and the variables.
        "explore": "script args cwd",
        "add_break": "at",  # These and the next are typed as bare words.
        "remove_break": "id",
        "call": "args kwargs",
        "get": "expr",
        "set": "text",
        "mark": "text",
        "type": "text",
        **dict.fromkeys(["pick", "move", "click"], "x y"),
        "drag": "x1 y1 x2 y2",
        "step": "film move click drag button type plan",  # --sheet and --gif, and verbs
        "play": "film plan",
        **dict.fromkeys(["next", "into", "out"], "wait"),
    },
    "mcp": {
        "launch": "timeout",
        "call": "words",
        "set": "text",
        "log": "follow",
        "pause": "reason",
        "screenshot": "allow_side_effects",  # It is read-only.
        "step": "film",  # `sheet`
        "play": "film",
        "trace": "step",  # Nobody else would step the game.
        "memory": "step",
        # In a tool for several operations, the argument named after one holds its parameters.
        "remove_break": "id",
        "source": "file",
        "find": "type",
        "speed": "factor",
        "press": "keys",
        "rewind": "count",
        "type": "text",
        "move": "x y",
        "click": "x y",
        "drag": "x1 y1 x2 y2",
        "observe": "exprs interval",
        "changes": "since",
    },
}
#: The defaults that differ, as the front end has them.
OTHER_DEFAULTS = {
    "python": {},
    # A person wants to watch the game.
    "cli": {"launch headless": False, "launch paused": False},
    # Many clients give up on a call after a minute. And `control` has the `wait` of `resume`,
    # which its line steps ignore: they always wait.
    "mcp": {"explore seconds": 20, "next wait": False, "into wait": False, "out wait": False},
}


def parameters_of(function):
    found = inspect.signature(function).parameters.values()
    return {each.name: each.default for each in found if each.name != "self"}


def options_of(verb):
    """With `--no-step` as `step=True`."""
    found = {}
    for each in verb.params:
        if each.opts[0] == f"--no-{each.name.removeprefix('no_')}":
            found.setdefault(each.name.removeprefix("no_"), True)
        elif not isinstance(each, Synonym):
            found[each.name] = default_of(each)
    return found


DECLARED = {name: defaults_of(operation) for name, operation in OPERATIONS.items()}
DECLARED |= {name: parameters_of(function) for name, function in FUNCTIONS.items()}
OFFERED = {
    "python": {
        name: parameters_of(getattr(debug.Client if name in OPERATIONS else debug, name))
        for name in DECLARED
        if hasattr(debug.Client if name in OPERATIONS else debug, name)
    },
    "cli": {name: options_of(verb) for name, verb in VERBS.items()},
    "mcp": {name: defaults_of(tool.arguments) for name, tool in TOOLS.items()},
}


def side_by_side(front_end):
    for name, declared in DECLARED.items():
        if name not in ABSENT[front_end]:
            yield name, declared, OFFERED[front_end][DONE_BY[front_end].get(name, name)]


@pytest.mark.parametrize("front_end", OFFERED)
def test_everything_is_offered_under_its_own_name(front_end):
    elsewhere = DECLARED.keys() - OFFERED[front_end].keys()
    assert elsewhere == DONE_BY[front_end].keys() | ABSENT[front_end]


@pytest.mark.parametrize("front_end", OFFERED)
def test_every_parameter_is_offered_under_its_own_name(front_end):
    missing = {
        name: keys
        for name, declared, offered in side_by_side(front_end)
        if (keys := declared.keys() - offered.keys() - PLUMBING)
    }
    assert missing == {name: {*keys.split()} for name, keys in LEFT_OUT[front_end].items()}


@pytest.mark.parametrize("front_end", OFFERED)
def test_every_parameter_has_one_default(front_end):
    """With no default of its own, a front end leaves it to the game."""
    differing = {
        f"{name} {key}": ours
        for name, declared, offered in side_by_side(front_end)
        for key, ours in offered.items()
        if key in declared and key != "timeout"
        if ours not in (None, REQUIRED, (), [], declared[key])
    }
    assert differing == OTHER_DEFAULTS[front_end]


def test_the_page_has_the_same_words_and_limits():
    page = ROOT / "crafter_debug/_inspector/page"

    def constant(file, name):
        return re.search(rf"const {name} = (.*?);", (page / file).read_text())[1]

    assert re.findall(r"\w+", constant("panels/log.js", "SEVERITIES")) == [*SEVERITIES]
    assert int(constant("playback.js", "MOST_PICTURES")) == limits.MAX_FILM
    # The page can scroll, so it asks for more than DEFAULT_PAGE.
    assert int(constant("panels/tree_model.js", "PAGE")) == 100
    source = "".join(file.read_text() for file in page.rglob("*.js"))
    assert not re.findall(r"\b(?:This|The|A) host (?:has|shows|is)\b", source)


def test_python_takes_ticks_and_count(monkeypatch):
    with Harness(tick=lambda: None) as game:
        assert [game.step(2).tick, game.step(ticks=2).tick, game.step(2, ticks=2).tick] == [2, 4, 6]
        assert game.trace("1", count=2).ticks == [7, 8]
        assert len(game.trace("1").ticks) == limits.DEFAULT_TRACE_TICKS
        # Also where one of the two is what the default would have been.
        assert "Give only `ticks`" in refusal("bad_request", game.step, 1, ticks=2).message
        refusal("bad_request", game.rewind, 1, ticks=2)
        refusal("bad_request", game.trace, "1", ticks=limits.DEFAULT_TRACE_TICKS, count=2)
        # A game of an earlier release knows only `count`.
        monkeypatch.setattr(game, "request", lambda op, params, timeout: params)
        sent = [game.rewind(), game.rewind(3), game.rewind(ticks=0), game.rewind(count=4)]
        assert sent == [{"count": 1}, {"count": 3}, {"count": 0}, {"count": 4}]


@pytest.mark.parametrize(
    ("line", "meant"),
    [
        ("step --ticks 3", 3),
        ("step --count 3", 3),
        ("step 3 --ticks 3", 3),
        ("step 1 --ticks 3", None),
        ("step --count 2 --ticks 3", None),
        ("rewind", 1),
        ("rewind --ticks 0", 0),
        ("rewind 1 --ticks 3", None),
        ("trace x --count 3", 3),
        ("trace x --ticks 120 --count 3", None),
    ],
)
def test_the_command_line_takes_ticks_and_count(line, meant):
    name, *words = line.split()
    if meant is None:
        with pytest.raises(click.UsageError, match="given twice"):
            VERBS[name].make_context(name, words)
    else:
        params = VERBS[name].make_context(name, words).params
        assert [x for key, x in params.items() if key.startswith(("count", "ticks"))] == [meant]


@pytest.mark.parametrize(("tool", "needed"), [("step", {}), ("trace", {"exprs": "x"})])
def test_a_tool_takes_ticks_and_count(tool, needed):
    parse = TOOLS[tool].parse
    for given in ({"ticks": 3}, {"count": 3}, {"ticks": "3", "count": 3}):
        assert parse(needed | given).ticks == 3
    assert parse(needed | {"ticks": None, "count": 3}).ticks == 3
    refusal("bad_request", parse, needed | {"ticks": 120, "count": 3})


def test_a_verb_answers_to_its_name_in_python():
    for alias, name in ALIASES.items():
        assert main.get_command(None, alias) is VERBS[name] and DONE_BY["cli"][alias] == name


def test_every_verb_that_gives_a_result_takes_json():
    without = {name for name, options in OFFERED["cli"].items() if "as_json" not in options}
    assert without == {"ui", "mcp", "dap", "guide", "native"}


def test_the_help_begins_with_five_verbs_and_lists_each_verb_once():
    text = cli_here("--help").stdout
    listed = re.findall(r"(?m)^  ([a-z]+)  +[A-Z]", text)
    assert listed[:5] == ["run", "step", "get", "why", "rewind"]
    assert sorted(listed) == sorted(VERBS)
    for example in re.findall(r"(?m)^    crafter-debug (.*)", text):
        name, *words = example.split()
        VERBS[name].make_context(name, words).close()


def test_the_help_loads_no_verb():
    python(
        "import sys; from crafter_debug._cli.main import main\n"
        "try: main(['--help'])\n"
        "finally: assert not [x for x in sys.modules if x.endswith(('_verb', '_verbs'))]"
    )
