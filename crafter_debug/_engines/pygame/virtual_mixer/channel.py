"""What one of the mixer's channels is playing at a moment of game time."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from .clock import MS

FULL_VOLUME = 128


class Clip(NamedTuple):
    """A sound, and how long it takes to play it once."""

    sound: Any
    length: int


class _Fade(NamedTuple):
    """A steady change of volume. A pause does not stop its time."""

    began: int
    end: int
    is_out: bool
    loudest: int
    #: The volume that the channel gets back afterwards.
    usual: int

    def volume_at(self, now: int) -> int:
        if now >= self.end:
            return self.usual
        part = self.end - now if self.is_out else now - self.began
        return self.loudest * part // (self.end - self.began)


class Channel:
    """One channel, as SDL_mixer and pygame would run it. Call `advance` before anything else."""

    def __init__(self, on_end: Callable[[Channel, int], None]) -> None:
        self._on_end = on_end
        self.clip: Clip | None = None
        self.queued: Clip | None = None
        self.volume = FULL_VOLUME
        self.end_event = 0
        self.is_irregular = False
        self.began = 0
        self.paused_at: int | None = None
        self._ends_at = math.inf
        self._fade: _Fade | None = None
        self._now = 0

    def advance(self, now: int) -> None:
        while self.clip is not None and self.paused_at is None and self._now < now:
            end = self.end()
            self._now = int(max(min(end, now), self._now))
            if (fade := self._fade) is not None:
                self.volume = fade.volume_at(self._now)
                self._fade = fade if self._now < fade.end and self._now < end else None
            if end <= now:
                self._finish()
        self._now = max(now, self._now)

    def end(self) -> float:
        """When the sound will be over, if the channel is not paused."""
        fade = self._fade
        return min(self._ends_at, fade.end if fade and fade.is_out else math.inf)

    def _finish(self) -> None:
        self._on_end(self, self._now)
        self.clip, self.queued = self.queued, None
        if self.clip is not None:
            self._fade = None
            self._start(self.clip, self.clip.length)

    def _start(self, clip: Clip, duration: float) -> None:
        self.clip, self.paused_at = clip, None
        self.began, self._ends_at = self._now, self._now + duration

    def play(self, clip: Clip, loops: int = 0, maxtime: int = -1, fade_ms: int = 0) -> None:
        while self.clip is not None:  # The one that is queued begins, and is cut off too.
            self._finish()
        usual, self._fade = self._usual_volume(), None
        if fade_ms > 0:
            self._fade = _Fade(self._now, self._now + fade_ms * MS, False, self.volume, usual)
            self.volume = 0
        duration = clip.length * (loops + 1) if loops >= 0 else math.inf
        self._start(clip, min(duration, maxtime * MS) if maxtime > 0 else duration)

    def _usual_volume(self) -> int:
        return self._fade.usual if self._fade else self.volume

    def queue(self, clip: Clip) -> None:
        if self.clip is None:
            self.play(clip)
        else:
            self.queued = clip

    def stop(self, *, goes_on: bool) -> None:
        """With `goes_on`, the sound that is queued then plays."""
        if self.clip is not None:
            self._finish()
        if self.clip is not None and not goes_on:
            self._finish()
        self.volume, self._fade = self._usual_volume(), None

    def fade_out(self, milliseconds: int) -> None:
        if self.clip is not None and self.volume and not (self._fade and self._fade.is_out):
            end = self._now + milliseconds % 2**32 * MS  # To SDL it has no sign.
            self._fade = _Fade(self._now, end, True, self.volume, self._usual_volume())

    def pause(self) -> None:
        if self.clip is not None and self.paused_at is None:
            self.paused_at = self._now

    def unpause(self) -> None:
        if self.paused_at is not None:
            self._ends_at += self._now - self.paused_at
            self.paused_at = None

    def time_left(self) -> float:
        return self.end() - (self._now if self.paused_at is None else self.paused_at)
