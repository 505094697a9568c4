"""What the operations answer with. The table in `operations` names the result of each.

These are TypedDicts, so a result is a plain dict at run time. They are apart from the table
because clients load them, and do not load msgspec. The reference in docs/protocol.md is generated
from this file, with its docstrings and its `#:` comments.
"""

# No `from __future__ import annotations`: under it, a TypedDict cannot see `NotRequired`.

from typing import Any, Literal, NotRequired, TypedDict

from .choices import BreakKind, EntryKind, Severity, State, StopReason

__all__ = [
    "AddBreakResult",
    "AppFrame",
    "BranchInfo",
    "BreakInfo",
    "CancelResult",
    "ChangesResult",
    "CheckpointsInfo",
    "ChildInfo",
    "CommandInfo",
    "DescribeResult",
    "DivergenceInfo",
    "DrawInfo",
    "DrawingCall",
    "ErrorInfo",
    "ExecResult",
    "FilmPicture",
    "FilmResult",
    "FindResult",
    "FunctionTime",
    "GrowthInfo",
    "HoldResult",
    "InputResult",
    "InspectResult",
    "InstanceInfo",
    "LineStepResult",
    "LocalsResult",
    "LogEntry",
    "LogResult",
    "MarkInfo",
    "MemoryResult",
    "MetricsResult",
    "ModuleInfo",
    "Observation",
    "OperationInfo",
    "OutlineInfo",
    "OverlayResult",
    "PauseResult",
    "Percentiles",
    "PickResult",
    "Place",
    "ProfileResult",
    "ProgressItem",
    "QuitResult",
    "ReadReply",
    "ReadResult",
    "RefusedFunction",
    "ReloadResult",
    "RemoveBreakResult",
    "ResumeResult",
    "ScreenshotResult",
    "SearchResult",
    "SeekResult",
    "SetResult",
    "SpeedResult",
    "StackResult",
    "StatusResult",
    "StepResult",
    "Stop",
    "StoredTape",
    "TapeInfo",
    "ThreadFrame",
    "ThreadInfo",
    "ThreadStack",
    "TickTime",
    "TickTimesResult",
    "TraceResult",
    "WaitResult",
    "WatchInfo",
    "WhyResult",
    "WriteInfo",
]


# Parts that several results share


class Place(TypedDict):
    """A line of the game's code."""

    file: str
    line: int
    function: str
    #: The text of that line.
    source: str


class Stop(TypedDict):
    """Why the game is paused or stopped. `reason` decides which optional keys it has."""

    reason: StopReason
    message: str
    tick: NotRequired[int]
    at: NotRequired[Place]
    #: The lines around `at`, each as its number and its text.
    lines: NotRequired[list[list[int | str]]]
    #: The break that stopped it.
    id: NotRequired[int]
    #: Every break that fired at that line.
    ids: NotRequired[list[int]]
    kind: NotRequired[BreakKind]
    expr: NotRequired[str]
    old: NotRequired[Any]
    new: NotRequired[Any]
    #: How long the work of a slow tick took.
    ms: NotRequired[float]
    #: What the function returned, after `out`.
    returned: NotRequired[Any]
    #: The exception in a line, or why a break's expression cannot be evaluated.
    error: NotRequired[str]
    #: The name of the exception's class.
    type: NotRequired[str]
    traceback: NotRequired[str]
    uncaught: NotRequired[bool]


class BreakInfo(TypedDict):
    """A break or a breakpoint. Only a breakpoint has the optional keys."""

    id: int
    kind: BreakKind
    #: Its expression, place, function, exception or time.
    expr: str
    hit_count: int
    error_count: int
    #: Why it could not be evaluated last time.
    error: str | None
    #: Whether it ends when its client disconnects.
    owned: bool
    file: NotRequired[str | None]
    line: NotRequired[int | None]
    condition: NotRequired[str | None]
    hits: NotRequired[int | str | None]
    log: NotRequired[str | None]
    #: Why it may not be at the line that was meant.
    note: NotRequired[str | None]


class DivergenceInfo(TypedDict):
    """The first tick on which a replay differs from its tape, and what differs."""

    tick: int
    what: str
    #: The same in sentences, with the likely cause.
    message: str


class MarkInfo(TypedDict):
    """A mark: a bookmark at one tick."""

    tick: int
    text: str


class CheckpointsInfo(TypedDict):
    """The game's checkpoints: sleeping copies of it that make going back quick."""

    count: int
    #: The memory that they take together, as last measured.
    bytes: int
    #: Why there is none, or why no new one can be taken now.
    reason: str | None


class TapeInfo(TypedDict):
    """The tape (the recording) that a game is writing or replaying."""

    path: str
    #: Whether the game is replaying it.
    following: bool
    #: The last tick that a seek can reach.
    last_tick: int
    diverged: DivergenceInfo | None
    #: Where the tape that the run has branched from is kept.
    old_tape: str | None
    #: The files whose writes went to the sandbox.
    overlaid: list[str]
    #: Why the recording has stopped at `last_tick`, if the game has gone on without it.
    stopped: str | None
    marks: list[MarkInfo]


class BranchInfo(TypedDict):
    """The tape that a run was replaying, and the `tick` at which the run left it."""

    #: Its path, or only its name if it is not among the stored tapes.
    tape: str
    tick: int


class StoredTape(TypedDict):
    """A tape in the user's folder of tapes, as `tapes()` lists it."""

    path: str
    program: str
    args: list[str]
    #: When it was last written, in ISO 8601.
    date: str
    bytes: int
    #: The last tick that can be reached.
    ticks: int
    #: `stopped` is from outside, as by a rewind. `unfinished` has no end, as after `kill -9`.
    ending: Literal["exit", "crash", "stopped", "recording", "unfinished", "unreadable"]
    #: The exit status, the exception's class, or why it cannot be read past `ticks`.
    detail: str
    branched_from: BranchInfo | None
    marks: list[MarkInfo]


class _Branching(TypedDict):
    #: Set if the request made the run branch from its tape, or wrote to the sandbox.
    notice: NotRequired[str]


class ProgressItem(TypedDict):
    """The progress of a long request: how many `ticks` are done, `of` how many."""

    ticks: int
    of: int


# The session


class StatusResult(TypedDict):
    """The result of `status`. If the game is not `responding`, many values are None."""

    id: str
    name: str
    pid: int
    port: int | None
    protocol: int
    engine: str | None
    #: Why it shows no frame, or does not respond.
    notice: str | None
    responding: bool
    state: State
    frame: int
    tick: int
    paused: bool
    generation: int
    #: Over the last second in which the game ran or was stepped. A pause does not change it.
    fps: float
    #: In seconds, as is `uptime`.
    since_pump: float
    uptime: float
    stop: Stop | None
    #: None if the host keeps its own time.
    speed: float | Literal["max"] | None
    tape: TapeInfo | None
    checkpoints: CheckpointsInfo | None
    #: Where it is stopped, stalled or still starting.
    at: Place | None
    #: The requests that have not started.
    queued: int | None
    #: The requests that have not been answered.
    pending: int | None
    #: The requests that still run, past their deadline.
    overrunning: int | None
    break_count: int | None
    quit_requested: bool | None


class CommandInfo(TypedDict):
    """A command: a function that the game has registered for `call`."""

    name: str
    signature: str
    doc: str
    #: The JSON Schema of its arguments.
    schema: dict[str, Any]


class WatchInfo(TypedDict):
    """A watch: a named value that the game has registered."""

    name: str
    writable: bool


class OperationInfo(TypedDict):
    """An operation of the protocol that the game can answer."""

    name: str
    #: When it is answered, as in the table of operations.
    answered: str
    doc: str
    #: The JSON Schema of its parameters.
    schema: dict[str, Any]


class DescribeResult(TypedDict):
    """The result of `describe`: what the game offers to clients."""

    commands: list[CommandInfo]
    watches: list[WatchInfo]
    #: The names that it has exposed.
    roots: list[str]
    operations: list[OperationInfo]


class Percentiles(TypedDict):
    """The percentiles of some durations, in milliseconds."""

    p50: float
    p95: float
    p99: float
    max: float


class MetricsResult(TypedDict):
    """The result of `metrics`: the game's recent speed, and its memory use."""

    #: Over the last second in which the game ran or was stepped. A pause does not change it.
    fps: float
    #: How many frames were measured.
    frames: int
    frame_ms: Percentiles | None
    pump_ms: Percentiles | None
    memory_bytes: int


class ThreadInfo(TypedDict):
    """A thread of the game's process."""

    id: int
    name: str
    #: Whether it is the one that pumps.
    owner: bool


class ThreadFrame(Place):
    """One stack frame of a thread."""

    #: Whether its code is the debugger's.
    debugger: bool
    #: Its number for `get` and the like, if expressions can see it.
    stack_frame: int | None


class ThreadStack(ThreadInfo):
    """A thread with its call stack."""

    #: Whether the thread is the debugger's.
    debugger: bool
    #: Innermost first.
    frames: list[ThreadFrame]
    #: How many outer frames were left out.
    omitted: int


class StackResult(TypedDict):
    """The result of `stack`: every thread, beginning with the one that runs the loop."""

    threads: list[ThreadStack]


class LogEntry(TypedDict):
    """One entry of the timeline, such as a line that the game printed."""

    seq: int
    #: In seconds since the epoch.
    time: float
    frame: int
    tick: int
    kind: EntryKind
    severity: Severity
    message: str
    fields: dict[str, Any]
    #: Whether a seek has undone it, so that it is no part of the game's past as that is now.
    abandoned: bool


class LogResult(TypedDict):
    """The result of `log`: a part of the timeline."""

    entries: list[LogEntry]
    #: How many earlier entries were asked for, and are gone or did not fit.
    dropped: int
    #: The `since` from which to go on.
    last_seq: int


class ChangesResult(TypedDict):
    """The result of `changes`: the state that a client needs to keep up with the game."""

    #: The `since` with which to wait for the next change.
    revision: int
    stop: Stop | None
    stop_count: int
    generation: int
    frame: int
    seeking: bool
    #: Whether a pause holds its loop still. Otherwise the loop goes round without ticks.
    held: bool
    tape: TapeInfo | None
    breaks: list[BreakInfo]
    threads: list[ThreadInfo]


class CancelResult(TypedDict):
    """The result of `cancel`: whether there was such a request to end."""

    cancelled: bool


class QuitResult(TypedDict):
    """The result of `quit`: whether the process was forced to exit, or only asked to."""

    forced: bool


# The app


class SetResult(_Branching):
    """The result of `set`: the value before the assignment, and as read back after it."""

    old: Any
    new: Any


class ExecResult(_Branching):
    """The result of `exec`: the value of the last expression, and what was printed."""

    value: Any
    output: str


class RefusedFunction(TypedDict):
    """An edit that `reload` could not load into the game, with the reason."""

    name: str
    reason: str


class ReloadResult(_Branching):
    """The result of `reload`: the functions that were loaded, and the refused edits."""

    reloaded: list[str]
    refused: list[RefusedFunction]


class _ValueInfo(TypedDict):
    """A value, as a listing shows it."""

    #: The expression that reaches it.
    expr: str
    #: The name of its class.
    type: str
    #: Cut short.
    value: Any
    #: How many children it has.
    total: int
    #: Whether its children are numbered.
    indexed: bool


class ChildInfo(_ValueInfo):
    """A variable, or an attribute or item of a value."""

    name: str


class InspectResult(_ValueInfo):
    """The result of `inspect`: a value, and one page of its attributes or items."""

    children: list[ChildInfo]
    offset: int
    #: The `offset` of the next page.
    next: int | None
    #: The names of its properties, which are not run.
    properties: list[str]
    #: A name for it in expressions, if one was asked for.
    handle: str | None


class _Page(TypedDict):
    #: How many there are on all pages.
    total: int
    offset: int
    #: The `offset` of the next page.
    next: int | None


class InstanceInfo(_ValueInfo):
    """One object that `find` has found."""

    #: A name for it in expressions.
    handle: str


class FindResult(_Page):
    """The result of `find`: one page of a class's instances."""

    instances: list[InstanceInfo]


class SearchResult(TypedDict):
    """The result of `search`: the variables, attributes and items that match."""

    matches: list[ChildInfo]
    #: False if there may be more, beyond the `limit` or among objects that were not looked at.
    complete: bool


class ErrorInfo(TypedDict):
    """Why one request within a `read` has failed."""

    code: str
    message: str


class ReadReply(TypedDict):
    """The answer to one request within a `read`."""

    #: That of its operation. None if it has failed.
    result: Any
    error: ErrorInfo | None


class ReadResult(TypedDict):
    """The result of `read`: an answer for each request, all from the same `tick`."""

    tick: int
    replies: list[ReadReply]


class OutlineInfo(TypedDict):
    """One outline of an overlay."""

    expr: str
    label: str
    #: The corners, or the one point, as x and y in the whole picture before any `scale`.
    points: list[list[float]]
    #: Whether it was placed by the camera of other objects, or by none.
    guess: bool


class _Picture(TypedDict):
    png: bytes
    width: int
    height: int
    frame: int
    tick: int


class ScreenshotResult(_Picture):
    """The result of `screenshot`: a PNG picture, and the moment that it shows."""

    #: With an overlay: what it has outlined, and why it has left something out.
    outlines: NotRequired[list[OutlineInfo]]
    warnings: NotRequired[list[str]]


class OverlayResult(TypedDict):
    """The result of `overlay`: the expressions that are outlined on every tick."""

    exprs: list[str]


class DrawingCall(TypedDict):
    """A call that draws, with the game's line that made it. What is not known is None."""

    #: Such as `blit` or `draw.circle`. It is `pixels` for a write to a surface's memory.
    call: str
    file: str | None
    line: int | None
    function: str | None
    source: str | None


class DrawInfo(DrawingCall):
    """One draw that reached the pixel given to `pick`, with the object that was drawn."""

    #: All that it drew, as x, y, width and height in the picture.
    rect: list[int]
    #: The class of the object that it drew, if one is known.
    type: str | None
    #: A name for that object in expressions.
    handle: str | None
    #: That object, in short.
    value: Any
    tick: int
    #: Whether a later draw has covered it on this pixel.
    hidden: bool
    #: The calls that took it from its own surface to the window, in their order.
    through: list[DrawingCall]


class PickResult(TypedDict):
    """The result of `pick`: what was drawn on one pixel at `tick`, the topmost first."""

    tick: int
    draws: list[DrawInfo]
    #: If older draws may show too: the first tick that was looked at.
    not_before: int | None
    #: What this engine's `draws` leave out, if anything.
    caveat: str | None


class InputResult(_Branching):
    """The result of giving input: how many `ticks` it lasts, and if it was `played` yet."""

    ticks: int
    played: bool


class HoldResult(_Branching):
    """The result of `hold`: the keys that this client now holds down."""

    keys: list[str]


# Time


class PauseResult(TypedDict):
    """The result of `pause`: whether the game is `paused`, and whether that has `changed`."""

    paused: bool
    changed: bool


class ResumeResult(PauseResult):
    """The result of `resume`: whether the game is `paused`, and in `changed` if it was."""

    #: Only with `wait`. None if it still runs at the deadline.
    stop: NotRequired[Stop | None]


class SpeedResult(TypedDict):
    """The result of `speed`: how fast game time passes."""

    speed: float | Literal["max"]


class FilmPicture(_Picture):
    """A picture taken during a step."""

    #: Game time, in seconds.
    time: float


class StepResult(_Branching):
    """The result of `step` or `play`: how many ticks ran, and why they ended."""

    ticks: int
    reason: Literal["count", "until", "paused", "resumed", "break"]
    #: Those of `get`, by expression.
    values: dict[str, Any]
    #: Set if the reason is `break`.
    stop: Stop | None
    screenshot: ScreenshotResult | None
    film: list[FilmPicture]


class WaitResult(TypedDict):
    """The result of `wait`: the condition's `value`, its `tick`, and the `ticks` waited."""

    value: Any
    tick: int
    ticks: int


class AddBreakResult(BreakInfo):
    """The result of `add_break`: the new break or breakpoint."""

    #: The present value of a `when` or an `on_change`.
    value: NotRequired[Any]


class RemoveBreakResult(TypedDict):
    """The result of `remove_break`: the ids of the breaks that were removed."""

    removed: list[int]


class TraceResult(_Branching):
    """The result of `trace` or `history`: `values[expr][i]` is the value after `ticks[i]`."""

    values: dict[str, list[Any]]
    ticks: list[int]
    frames: list[int]
    #: How many earlier ticks did not fit.
    dropped: int
    reason: Literal["count", "paused", "resumed", "break"]


class Observation(TypedDict):
    """One item from `observe`: the latest values, by expression."""

    values: dict[str, Any]
    frame: int
    tick: int


# Memory


class GrowthInfo(TypedDict):
    """The growth of one container, in objects of one type."""

    type: str
    #: How many more objects. It is 0 where an object has itself become larger.
    count: int
    bytes: int
    #: An expression for the container. It is a handle if no name in sight leads there.
    holder: str
    #: For a handle: where the container is, in words.
    under: str | None
    #: How many more containers like it grew. `count` and `bytes` include theirs.
    alike: int


class MemoryResult(TypedDict):
    """The result of `memory`: what grew over some ticks, the most bytes first."""

    growth: list[GrowthInfo]
    #: What is larger at the end, in containers that drop things too and did not keep growing.
    turnover: list[GrowthInfo]
    #: How many holders are left out of `growth`, each of which gained less than those in it.
    omitted: int
    #: How many ticks were measured.
    ticks: int
    #: All that the game holds at the end.
    objects: int
    bytes: int
    #: `bytes`, less what it was at the start.
    change: int
    reason: Literal["count", "paused", "break"]


# Lines


class LineStepResult(TypedDict):
    """The result of `next`, `into` or `out`.

    `stop` is None if the game still runs, or if the request did not `wait`.
    """

    paused: bool
    stop: Stop | None


class AppFrame(Place):
    """One stack frame of the game's own code."""

    stack_frame: int
    #: Whether it is on the stack between ticks too. None before the first tick.
    lasting: bool | None


class LocalsResult(_Page):
    """The result of `locals`: the game's stack, and one page of a stack frame's variables."""

    stack: list[AppFrame]
    #: At a crash or an exception, those frames and the libraries', innermost first. Else empty.
    traceback: list[AppFrame]
    #: The expression that reaches the frame's module.
    module: str
    children: list[ChildInfo]


class ModuleInfo(TypedDict):
    """A module that the game has loaded."""

    name: str
    file: str
    #: Whether it is the app's own.
    app: bool


# The past


class SeekResult(TypedDict):
    """The result of `seek`, `rewind` or `restart`: where the game is now."""

    tick: int
    generation: int
    #: The modules whose source has changed since the tape was recorded.
    edited: list[str]
    #: Where the run differs as a result.
    diverged: DivergenceInfo | None
    #: The tick of the checkpoint that it ran from. None if it ran from its first line.
    checkpoint: int | None
    #: Only with `hot`, as is the next. They are those of `reload`.
    reloaded: NotRequired[list[str]]
    refused: NotRequired[list[RefusedFunction]]
    #: What else the user should know, such as the constants that are not as on the tape.
    notice: NotRequired[str]


class FilmResult(TypedDict):
    """The result of `film`: past pictures, the earliest first, each with its real `tick`."""

    film: list[ScreenshotResult]


class WriteInfo(Place):
    """One change of a value, with the line that made it."""

    old: Any
    new: Any
    #: Innermost first.
    stack: list[Place]
    #: Set if a request made the change while the game was stopped at this line.
    edit: NotRequired[str]


class WhyResult(TypedDict):
    """The result of `why`: the tick and the line that changed a value from `old` to `new`."""

    expr: str
    #: The whole condition that was looked for.
    became: str | None
    tick: int
    old: Any
    new: Any
    #: None, as are the next three, if it was an `edit` or another thread.
    file: str | None
    line: int | None
    function: str | None
    source: str | None
    #: The game's frames at that line, innermost first.
    stack: list[Place]
    #: Every change in that tick, in order.
    writes: list[WriteInfo]
    #: The request that did it.
    edit: str | None
    #: Whether this is where the value came to be. `old` is then None.
    initial: bool
    #: The tick that hangs or is stopped at a line, which is left out.
    unfinished: int | None


class TickTime(TypedDict):
    """How long one tick's work took."""

    tick: int
    ms: float
    #: The part of `ms` that went to garbage collection.
    gc_ms: float
    #: `batch` if it is the mean of the ticks from one `take_steps`. `checkpoint` if one came just
    #: before, whose cost to this tick is taken off by an estimate.
    caveat: Literal["batch", "checkpoint"] | None


class TickTimesResult(TypedDict):
    """The result of `tick_times`: `ms[i]` is how long tick `from_tick + i` took."""

    #: It is later than was asked for if earlier times are no longer kept.
    from_tick: int
    #: None for a tick that was not measured.
    ms: list[float | None]


class FunctionTime(TypedDict):
    """The time that one function took in a profile. Garbage collection counts as one."""

    function: str
    #: None, as is `line`, for a function in C.
    file: str | None
    #: The first of the function.
    line: int | None
    #: In its own lines, and in Python's built-in functions that it called.
    self_ms: float
    #: With all that it called, but without garbage collection.
    total_ms: float
    #: None for the game's loop and for garbage collection.
    calls: int | None
    #: The functions that called it, as indexes into `functions`.
    callers: list[int]


class ProfileResult(TypedDict):
    """The result of `profile`: the slowest ticks, and the functions that took the time."""

    #: The slowest first. With `ticks`, of those alone, as they ran under the profiler.
    slowest: list[TickTime]
    #: How many ticks they were chosen from.
    measured: int
    median_ms: float | None
    #: `processor` for a loop that gates itself, where time spent blocked is left out.
    clock: Literal["real", "processor"]
    #: The past tick that was run again.
    tick: int | None
    #: How many ticks `functions` covers.
    ticks: int
    #: How long those took in the game.
    ms: float | None
    #: How long `tick` took when it was run again, without a profiler or garbage collection.
    replay_ms: float | None
    #: False if it was not slow then, so that `functions` does not explain it.
    reproduced: bool | None
    #: By `self_ms`, the most first.
    functions: list[FunctionTime]
    #: Sentences on what is missing, and why.
    notes: list[str]
