"""The table of operations, each with its parameters and the type of its result.

Validation, `describe` and docs/protocol.md all come from here.
"""

from __future__ import annotations

import enum
from collections.abc import Callable
from typing import Annotated, Any, ClassVar, Literal, TypeVar

from msgspec import UNSET, Meta, Struct, UnsetType, convert, structs

from . import limits, results
from .choices import BREAK_KINDS, FORCE_SEEK, HOT_SEEK, Button, Severity


class Lane(enum.Enum):
    """When an operation is answered, which decides where its request waits."""

    NOW = "at once"
    PUMP = "by the next pump"
    LATER = "by the pump that sees it satisfied"
    AGAIN = "by running the game again"


class Params(Struct, forbid_unknown_fields=True):
    """An operation's parameters. The class is the operation; its docstring is the help."""

    op: ClassVar[str]
    lane: ClassVar[Lane]
    #: The type of a successful reply's `result`. None for a stream that only an error ends.
    result: ClassVar[Any]
    #: The type of the items that may come before the reply, if any do.
    items: ClassVar[Any]

    def variant(self) -> Params:
        """These parameters, or others where they call for another lane and handler."""
        return self

    def original(self) -> Params:
        """The parameters of which these are the `variant`."""
        return self


OPERATIONS: dict[str, type[Params]] = {}
P = TypeVar("P", bound=Params)


def operation(
    name: str, lane: Lane, result: Any, *, items: Any = None
) -> Callable[[type[P]], type[P]]:
    def declare(params: type[P]) -> type[P]:
        params.op, params.lane, params.result, params.items = name, lane, result, items
        OPERATIONS[name] = params
        return params

    return declare


def _one_of(**given: bool) -> None:
    if sum(given.values()) != 1:
        *names, last = (f"`{name}`" for name in given)
        raise ValueError(f"Give exactly one of {', '.join(names)} and {last}")


Source = Annotated[str, Meta(max_length=limits.MAX_CODE)]
Sources = Annotated[list[Source], Meta(max_length=limits.MAX_EXPRESSIONS)]
SomeSources = Annotated[list[Source], Meta(min_length=1, max_length=limits.MAX_EXPRESSIONS)]
PlanText = Annotated[str, Meta(max_length=limits.MAX_PLAN)]
Count = Annotated[int, Meta(ge=1, le=2**53)]
Index = Annotated[int, Meta(ge=0, le=2**53)]
Page = Annotated[int, Meta(ge=1, le=limits.MAX_PAGE)]
Depth = Annotated[int, Meta(ge=0, le=limits.MAX_NESTING)]
Scale = Annotated[float, Meta(gt=0, le=limits.MAX_SCALE)]
Keys = Annotated[list[Annotated[str, Meta(max_length=200)]], Meta(max_length=32)]
Pixel = Annotated[float, Meta(ge=-(2**15), le=2**15)]
Factor = Annotated[float, Meta(ge=0.01, le=1_000)] | Literal["max"]
#: One that is negative counts back from now.
PastTick = Annotated[int, Meta(ge=-(2**53), le=2**53)]


class Reading(Params, kw_only=True):
    """What the operations have in common that read the game, now or at the end of a past `tick`."""

    tick: PastTick | None = None
    allow_side_effects: bool = False
    progress: bool = False

    def variant(self) -> Params:
        return self if self.tick is None else PastReading(self)


class PastReading(Params):
    op = "--tick"
    lane = Lane.AGAIN

    asked: Reading

    def original(self) -> Params:
        return self.asked


@operation("status", Lane.NOW, results.StatusResult)
class Status(Params):
    """Who the host is, whether it runs, and why it stopped."""


@operation("describe", Lane.NOW, results.DescribeResult)
class Describe(Params):
    """The host's commands with their schemas, its watches and roots, and these operations."""


@operation("metrics", Lane.NOW, results.MetricsResult)
class Metrics(Params):
    """Frame rate, frame times, the pump's own cost, and memory."""


@operation("tick_times", Lane.NOW, results.TickTimesResult)
class TickTimes(Params):
    """How long the work of each tick took, for up to 10,000 ticks from `from_tick` on."""

    from_tick: Index = 1


@operation("stack", Lane.NOW, results.StackResult)
class Stack(Params):
    """Every thread's stack, innermost frame first."""


@operation("log", Lane.NOW, results.LogResult, items=results.LogEntry)
class Log(Params):
    """The timeline after entry `since`, or its `last` entries. With `follow`, a stream of them."""

    since: Index = 0
    severity: Severity = "debug"
    last: Index | None = None
    follow: bool = False


@operation("pause", Lane.NOW, results.PauseResult)
class Pause(Params):
    """Shut the gate; with `at_line`, also stop at the next line, even of a loop that never pumps.

    An `owned` pause ends when its client disconnects. With `take_over`, earlier ones do too.
    """

    reason: Annotated[str, Meta(max_length=1_000)] = ""
    owned: bool = False
    take_over: bool = False
    at_line: bool = False


@operation("resume", Lane.NOW, results.ResumeResult)
class Resume(Params):
    """Open the gate. With `wait`, answer at the next stop; or at the deadline, with no `stop`."""

    wait: bool = False


@operation("changes", Lane.NOW, results.ChangesResult)
class Changes(Params):
    """Whether the host runs, its stop, breaks and threads, once `revision` is no longer `since`."""

    since: int | None = None


@operation("modules", Lane.NOW, list[results.ModuleInfo])
class Modules(Params):
    """The loaded modules that have a source file, the app's first."""


@operation("source", Lane.NOW, str)
class ReadSource(Params):
    """The text of a loaded `file`."""

    file: Source


@operation("speed", Lane.NOW, results.SpeedResult)
class Speed(Params):
    """How fast game time passes while the game runs. Without `factor`, it only reports."""

    factor: Factor | None = None


@operation("cancel", Lane.NOW, results.CancelResult)
class Cancel(Params):
    """End this client's pending request `id`."""

    id: int | str


@operation("call", Lane.PUMP, Any)
class Call(Params):
    """Run a command. `words` are arguments as typed in a shell: VALUE or key=VALUE."""

    name: str
    args: list[Any] = []
    kwargs: dict[str, Any] = {}
    words: list[str] = []

    def __post_init__(self) -> None:
        if sum(map(len, self.words)) + len(self.words) > limits.MAX_CODE:
            raise ValueError(f"`words` may be {limits.MAX_CODE:,} characters in all")


@operation("get", Lane.PUMP, Any, items=results.ProgressItem)
class Get(Reading):
    """The value of `expr`, a map of the values of `exprs`, or with neither a map of all watches.

    With `short`, values come in the short form, which is for reading. `expand` then shows the
    objects that a value refers to field by field too.
    """

    expr: Source | None = None
    exprs: Sources | None = None
    depth: Depth = limits.DEFAULT_DEPTH
    size: Count = limits.DEFAULT_SIZE
    stack_frame: Index | None = None
    short: bool = False
    expand: bool = False

    def __post_init__(self) -> None:
        if self.expr is not None:
            _one_of(expr=True, exprs=self.exprs is not None)


@operation("set", Lane.PUMP, results.SetResult)
class Set(Params):
    """Assign `value` to a name, attribute or item. `text` is a value as typed in a shell."""

    target: Source
    value: Any = UNSET
    text: Source | UnsetType = UNSET
    stack_frame: Index | None = None

    def __post_init__(self) -> None:
        _one_of(value=self.value is not UNSET, text=self.text is not UNSET)


@operation("exec", Lane.PUMP, results.ExecResult)
class Exec(Params):
    """Run statements. Gives what they printed, and the value of a last expression."""

    code: Source
    stack_frame: Index | None = None
    short: bool = False


@operation("reload", Lane.PUMP, results.ReloadResult)
class Reload(Params):
    """Swap the bodies of the functions and methods that were edited into the live game."""


@operation("mark", Lane.NOW, results.MarkInfo)
class Mark(Params):
    """Put a bookmark at this tick, on the timeline and the tape."""

    text: Annotated[str, Meta(max_length=limits.MAX_MARK_TEXT)] = ""


@operation("inspect", Lane.PUMP, results.InspectResult, items=results.ProgressItem)
class Inspect(Reading):
    """One page of a value's children, each with the expression that reaches it, and a `handle`."""

    expr: Source
    offset: Index = 0
    limit: Page = limits.DEFAULT_PAGE
    stack_frame: Index | None = None
    handle: bool = False
    short: bool = False


@operation("locals", Lane.PUMP, results.LocalsResult, items=results.ProgressItem)
class Locals(Reading):
    """The app's stack, and one page of the local variables, or `globals`, of a frame in it.

    `data_only` leaves out modules, classes and functions, and the globals that the frame's file
    never mentions, such as most of a star import.
    """

    stack_frame: Index = 0
    data_only: bool = False
    globals: bool = False
    offset: Index = 0
    limit: Page = limits.DEFAULT_PAGE
    short: bool = False


@operation("find", Lane.PUMP, results.FindResult, items=results.ProgressItem)
class Find(Reading):
    """One page of a class's live instances, each with a handle to use in expressions."""

    type: Source
    offset: Index = 0
    limit: Page = limits.DEFAULT_PAGE
    short: bool = False


@operation("search", Lane.PUMP, results.SearchResult, items=results.ProgressItem)
class Search(Reading):
    """The variables, attributes and items whose name or class holds `text`, the nearest first."""

    text: Annotated[str, Meta(min_length=1, max_length=200)]
    limit: Page = limits.DEFAULT_PAGE
    short: bool = False


class OneRead(Struct, forbid_unknown_fields=True):
    """A request within a `read`."""

    op: Literal["get", "inspect", "locals", "search"]
    params: dict[str, Any] = {}

    def parsed(self) -> Params:
        if self.params.get("tick") is not None:
            raise ValueError("Give `tick` to the `read`, and not to a request within it")
        return convert(self.params, OPERATIONS[self.op])


@operation("read", Lane.PUMP, results.ReadResult, items=results.ProgressItem)
class Read(Reading):
    """Answer several `requests` at one moment. One that fails does not fail the others.

    Each has an `op`, which is `get`, `inspect`, `locals` or `search`, and its `params`. With
    `tick`, a name means what it meant at that tick, as it does in `locals`.
    """

    requests: Annotated[list[OneRead], Meta(max_length=limits.MAX_EXPRESSIONS)]

    def __post_init__(self) -> None:
        for each in self.requests:
            each.parsed()


@operation("screenshot", Lane.PUMP, results.ScreenshotResult, items=results.ProgressItem)
class Screenshot(Reading):
    """The picture as PNG. `region` is x, y, width and height, taken before `scale`.

    `overlay` has expressions to outline. The default is what the operation `overlay` has set.
    Unless they are `painted`, the outlines are only listed. A `quick` picture takes less time to
    make: its file is larger, and it is made smaller by plain averaging.
    """

    scale: Scale = 1.0
    region: tuple[Index, Index, Count, Count] | None = None
    overlay: Sources | None = None
    painted: bool = True
    quick: bool = False


@operation("pick", Lane.PUMP, results.PickResult, items=results.ProgressItem)
class Pick(Reading):
    """What was drawn on the pixel at `x`, `y`, the topmost first: the lines and the objects."""

    x: Index
    y: Index


@operation("overlay", Lane.PUMP, results.OverlayResult)
class Overlay(Params):
    """Outline the values of `exprs` on every tick, in the window and in pictures.

    They take the place of the earlier ones, so an empty list clears it. Without `exprs`, it only
    reports.
    """

    exprs: Sources | None = None


@operation("add_break", Lane.PUMP, results.AddBreakResult)
class AddBreak(Params):
    """Pause on the tick on which `when` turns true or `on_change` changes; or stop `at` FILE:LINE,
    in a `function`, or on an `exception` (a class's name, `any` or `uncaught`).

    Those three take a `condition`, the number of `hits` from which on, and a text to `log` instead.
    With `slow`, pause after each tick whose work took more than that many milliseconds.
    """

    when: Source | None = None
    on_change: Source | None = None
    at: Source | None = None
    function: Source | None = None
    exception: Source | None = None
    condition: Source | None = None
    hits: int | Annotated[str, Meta(max_length=40)] | None = None
    log: Source | None = None
    owned: bool = False
    slow: Annotated[float, Meta(gt=0, le=3_600_000)] | None = None

    def __post_init__(self) -> None:
        _one_of(**{kind: getattr(self, kind) is not None for kind in BREAK_KINDS})
        if self.is_condition() and (self.condition, self.hits, self.log) != (None, None, None):
            raise ValueError(
                "`condition`, `hits` and `log` go with `at`, `function` or `exception`"
            )

    def is_condition(self) -> bool:
        """Whether it is tested after each tick, and not at a line."""
        return (self.when, self.on_change, self.slow) != (None, None, None)


@operation("remove_break", Lane.PUMP, results.RemoveBreakResult)
class RemoveBreak(Params):
    """Remove break `id`, or all of them."""

    id: int | Literal["all"]


@operation("breaks", Lane.PUMP, list[results.BreakInfo])
class Breaks(Params):
    """The breaks, with their hits and errors."""


@operation("quit", Lane.PUMP, results.QuitResult)
class Quit(Params):
    """Ask the loop to end, or close the window. With `force`, answer at once and exit."""

    force: bool = False

    def variant(self) -> Params:
        return ForcedQuit() if self.force else self


class ForcedQuit(Params):
    op = "quit"
    lane = Lane.NOW


@operation("step", Lane.LATER, results.StepResult, items=results.ProgressItem)
class Step(Params):
    """Pause, run `count` ticks or until `until` holds, and report values and a picture.

    Keys in `hold` are down throughout and those in `tap` on the first tick. With `dt`, each
    tick lasts that many milliseconds. `film` is the most pictures to take on the way.

    `move`, `click`, `drag` and `type` are scheduled in that order, as by those operations, unless
    the step is refused. With no `count` and no `until`, it lasts until they have been played.

    `plan` is an input plan. With no `count`, the step lasts as long as that does.
    """

    count: Count | None = None
    until: Source | None = None
    get: Sources = []
    screenshot: bool = False
    hold: Keys = []
    tap: Keys = []
    dt: Annotated[float, Meta(gt=0, le=3_600_000)] | None = None
    film: Annotated[int, Meta(ge=0, le=limits.MAX_FILM)] = 0
    progress: bool = False
    short: bool = False
    move: tuple[Pixel, Pixel] | None = None
    click: tuple[Pixel, Pixel] | None = None
    drag: tuple[Pixel, Pixel, Pixel, Pixel] | None = None
    button: Button = "left"
    type: Annotated[str, Meta(max_length=limits.MAX_INPUT_TICKS)] | None = None
    plan: PlanText | None = None

    def __post_init__(self) -> None:
        self.inputs()  # Each checks itself.

    def inputs(self) -> list[Move | Click | Drag | Type]:
        found = (
            self.move and Move(*self.move),
            self.click and Click(*self.click, button=self.button),
            self.drag and Drag(*self.drag, button=self.button),
            Type(self.type) if self.type else None,
        )
        return [each for each in found if each is not None]


@operation("play", Lane.LATER, results.StepResult, items=results.ProgressItem)
class Play(Params):
    """Pause, and play the input `plan` to its end, or until `until` holds. It is a `step`."""

    plan: PlanText
    until: Source | None = None
    get: Sources = []
    screenshot: bool = False
    film: Annotated[int, Meta(ge=0, le=limits.MAX_FILM)] = 0
    progress: bool = False
    short: bool = False

    def variant(self) -> Params:
        return Step(**structs.asdict(self))


class _LineStep(Params):
    wait: bool = True
    owned: bool = False


@operation("next", Lane.LATER, results.LineStepResult)
class Next(_LineStep):
    """Run to the next line of this function, and answer as `resume` does."""


@operation("into", Lane.LATER, results.LineStepResult)
class Into(_LineStep):
    """Run to the next line of the app's, in whichever function."""


@operation("out", Lane.LATER, results.LineStepResult)
class Out(_LineStep):
    """Run until this function has returned."""


@operation("wait", Lane.LATER, results.WaitResult)
class Wait(Params):
    """Answer once `until` holds. Neither pauses nor steps."""

    until: Source


@operation("trace", Lane.LATER, results.TraceResult, items=results.ProgressItem)
class Trace(Params):
    """The values of `exprs` after each of the next `ticks`. Steps a paused host, if `step`.

    `hold` and `tap` are as in a step.
    """

    exprs: SomeSources
    ticks: Count = limits.DEFAULT_TRACE_TICKS
    hold: Keys = []
    tap: Keys = []
    step: bool = True
    progress: bool = False


@operation("observe", Lane.LATER, None, items=results.Observation)
class Observe(Params):
    """A stream of the values of `exprs` as they change, at least `interval` seconds apart."""

    exprs: SomeSources
    interval: Annotated[float, Meta(ge=0)] = 0.0


@operation("memory", Lane.LATER, results.MemoryResult, items=results.ProgressItem)
class Memory(Params):
    """What grows over the next `ticks`, and what holds it. Steps a paused host, if `step`."""

    ticks: Count = limits.DEFAULT_MEMORY_TICKS
    step: bool = True
    progress: bool = False


@operation("press", Lane.LATER, results.InputResult)
class Press(Params):
    """Hold `keys` down together for `ticks`."""

    keys: Keys
    ticks: Count = 1

    def __post_init__(self) -> None:
        if not self.keys:
            raise ValueError("Give at least one key")


@operation("hold", Lane.PUMP, results.HoldResult)
class Hold(Params):
    """Keep `keys` down until this client's next `hold` leaves them out, or it disconnects.

    Each is down for at least one tick. `mouse-left`, `mouse-middle` and `mouse-right` count as
    keys, and `move` moves the mouse first.
    """

    keys: Keys = []
    move: tuple[Pixel, Pixel] | None = None


@operation("type", Lane.LATER, results.InputResult)
class Type(Params):
    """Type `text`, a character a tick."""

    text: Annotated[str, Meta(min_length=1, max_length=limits.MAX_INPUT_TICKS)]

    def __post_init__(self) -> None:
        if not self.text.translate(dict.fromkeys(b"\b\t\n\r\xa0")).isprintable():
            raise ValueError("`text` holds a character that no key types")


@operation("move", Lane.LATER, results.InputResult)
class Move(Params):
    """Move the mouse. `x` and `y` count pixels from the top left."""

    x: Pixel
    y: Pixel


@operation("click", Lane.LATER, results.InputResult)
class Click(Params):
    """Move the mouse and hold a button down for `ticks`."""

    x: Pixel
    y: Pixel
    button: Button = "left"
    ticks: Count = 1


@operation("drag", Lane.LATER, results.InputResult)
class Drag(Params):
    """Press a button at one point, move to the other over `ticks`, and release it."""

    x1: Pixel
    y1: Pixel
    x2: Pixel
    y2: Pixel
    button: Button = "left"
    ticks: Annotated[int, Meta(ge=1, le=limits.MAX_INPUT_TICKS)] = limits.DEFAULT_DRAG_TICKS


class Rerun(Params):
    """What the operations that run the game again have in common."""

    allow_side_effects: bool = False
    progress: bool = False


class Seeking(Rerun):
    """What the operations that take the game to another tick have in common."""

    force: Annotated[bool, Meta(description=FORCE_SEEK)] = False
    hot: Annotated[bool, Meta(description=HOT_SEEK)] = False


@operation("seek", Lane.AGAIN, results.SeekResult, items=results.ProgressItem)
class Seek(Seeking, kw_only=True):
    """Take the game to the end of `tick`, and pause. Edited code runs from its first line.

    With `hot`, go there with the code as it was, and then reload. With `force`, go back even if the
    game is in the middle of writing a file, which is then left cut.
    """

    tick: Index


@operation("rewind", Lane.AGAIN, results.SeekResult, items=results.ProgressItem)
class Rewind(Seeking, kw_only=True):
    """Seek to `count` ticks ago."""

    count: Index = 1


@operation("restart", Lane.AGAIN, results.SeekResult, items=results.ProgressItem)
class Restart(Seeking):
    """Seek to the first frame."""


@operation("history", Lane.AGAIN, results.TraceResult, items=results.ProgressItem)
class History(Rerun, kw_only=True):
    """The values that `exprs` had after each tick of a span: by default, from 1 to now.

    With `changes`, only the span's first tick and those on which a value changed.
    """

    exprs: SomeSources
    from_tick: Index | None = None
    to_tick: Index | None = None
    changes: bool = False


@operation("film", Lane.AGAIN, results.FilmResult, items=results.ProgressItem)
class Film(Rerun, kw_only=True):
    """The pictures of past `ticks`, in one replay where they are near each other.

    A tick that is `within` so many of a checkpoint gets the picture there, which is much quicker.
    One that drew nothing gets the next picture. The rest is as in `screenshot`.
    """

    ticks: Annotated[list[Index], Meta(min_length=1, max_length=limits.MAX_FILM)]
    within: Index = 0
    scale: Annotated[float, Meta(gt=0, le=1)] = 1.0
    overlay: Sources | None = None
    painted: bool = True


@operation("why", Lane.AGAIN, results.WhyResult, items=results.ProgressItem)
class Why(Rerun, kw_only=True):
    """The tick and the line at which `expr` last changed, or at which `became` first held.

    With `before`, only the ticks before that one count.
    """

    expr: Source
    became: Source | None = None
    before: PastTick | None = None


@operation("profile", Lane.AGAIN, results.ProfileResult, items=results.ProgressItem)
class Profile(Rerun, kw_only=True):
    """The run's slowest ticks, and where the time went in the slowest or in `tick`.

    Without a tape, it only lists them. With `ticks`, it profiles the next so many instead, needs no
    tape, and steps a paused host.
    """

    tick: PastTick | None = None
    ticks: Annotated[int, Meta(ge=1, le=limits.MAX_PROFILED_TICKS)] | None = None

    def __post_init__(self) -> None:
        if self.tick is not None and self.ticks is not None:
            raise ValueError("Give `tick` for a past tick or `ticks` for the next, not both")

    def variant(self) -> Params:
        return self if self.ticks is None else ComingProfile(self)


class ComingProfile(Params):
    op = "profile"
    lane = Lane.LATER

    asked: Profile

    def original(self) -> Params:
        return self.asked
