"""Makes a plan out of presses, releases and motions, such as those that a tape holds."""

from __future__ import annotations

from .moves import Move, tidied

# What a plan cannot hold, in words that follow "it leaves out".
CLOSING = "the closing of the window"
FILES = "dropped files"
JOYSTICK = "a joystick or gamepad"
OTHER_BUTTON = "a mouse button other than left, middle and right"
OTHER_KEY = "a key that has no name"
RESIZING = "a change of the window's size"
WHEEL = "the mouse wheel"

_FARTHEST = 99_999


class PlanBuilder:
    """Is told of a run's input tick by tick. To press a key that is down changes nothing."""

    def __init__(self) -> None:
        #: What the plan cannot hold, each with the first tick that had it.
        self.left_out: dict[str, int] = {}
        #: The one whose input is being told. What comes before tick 1 counts as part of it.
        self.tick = 0
        self._moves: list[Move] = []
        self._down: dict[str, None] = {}  # an ordered set, as is the next
        self._pressed: dict[str, None] = {}  # in this tick
        self._released: set[str] = set()
        self._pointer: tuple[int, int] | None = None
        self._clicked_at: tuple[int, int] | None = None

    def go_to(self, tick: int) -> None:
        if tick > (last := max(self.tick, 1)):
            self._end_tick()
            if between := tick - last - 1:
                self._moves.append(Move(tuple(self._down), between, self._pointer))
        self.tick = max(self.tick, tick)

    def _end_tick(self) -> None:
        keys = tuple(self._pressed | self._down)
        self._moves.append(Move(keys, 1, self._clicked_at or self._pointer))
        self._pressed, self._released, self._clicked_at = {}, set(), None

    def key(self, name: str | None, is_down: bool) -> None:
        """With None, it is a key that has no name."""
        if name is None:
            self.leave_out(OTHER_KEY)
        elif is_down and name not in self._down:
            if name in self._released or (self._moves and name in self._moves[-1].keys):
                self.leave_out("a second press of a key with no tick in between")
            self._down[name] = self._pressed[name] = None
        elif not is_down and name in self._down:
            if name in self._pressed:
                self.leave_out("the release of a key within the tick of its press")
            del self._down[name]
            self._released.add(name)

    def button(self, name: str | None, is_down: bool) -> None:
        """`name` is left, middle or right, or None for any other."""
        if name is None:
            self.leave_out(OTHER_BUTTON)
            return
        if is_down and f"mouse-{name}" not in self._down:
            self._clicked_at = self._clicked_at or self._pointer
        self.key(f"mouse-{name}", is_down)

    def move(self, x: float, y: float) -> None:
        """In pixels from the top left."""
        x, y = (max(-_FARTHEST, min(int(each), _FARTHEST)) for each in (x, y))
        self._pointer = x, y

    def leave_out(self, what: str) -> None:
        self.left_out.setdefault(what, self.tick)

    def finish(self) -> list[Move]:
        """The plan, up to the end of the present tick."""
        if self.tick:
            self._end_tick()
        return tidied(self._moves)
