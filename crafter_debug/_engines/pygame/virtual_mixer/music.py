"""`pygame.mixer.music` on game time."""

from __future__ import annotations

import ctypes
import functools
import math
from dataclasses import dataclass
from operator import index
from typing import Any, NamedTuple

from ...._core.loop.clock import SECOND
from ...._platform.stderr import notice
from ..arguments import fit_c_ints
from .clock import MS, Handler, MixerClock
from .music_player import MusicPlayer

_LATEST_POSITION = 10**9  # in seconds


class _Fade(NamedTuple):
    """A change between silence and full volume. Its end is a value of `_Piece.played`."""

    end: int
    length: int
    is_out: bool


@dataclass
class _Piece:
    """The music that is playing or paused."""

    #: Of the whole, and of the part that a loop repeats. None if they are not known.
    lengths: tuple[int, int] | None
    #: How often it plays, counting the present time. Below 0, for ever.
    times: int
    position: int
    is_irregular: bool
    played: int = 0
    is_paused: bool = False
    fade: _Fade | None = None

    def time_left(self) -> float:
        left = self.fade.end - self.played if self.fade and self.fade.is_out else math.inf
        if self.lengths is None or self.times < 0:
            return left
        whole, repeated = self.lengths
        return min(left, max(whole - self.position, 0) + (self.times - 1) * repeated)

    def play_for(self, duration: int) -> None:
        """No longer than `time_left`."""
        self.played += duration
        if self.lengths is None or not self.lengths[1]:
            self.position += duration
            return
        whole, repeated = self.lengths
        self.position = min(self.position, whole) + duration
        if (rounds := -((whole - self.position) // repeated)) > 0:
            self.position -= rounds * repeated
            self.times -= rounds if self.times > 0 else 0

    def fade_out(self, length: int) -> None:
        """A fade that is under way leaves less than the full volume to take away."""
        left = length
        if (fade := self.fade) is not None and fade.end > self.played:
            ahead = length * (fade.end - self.played) // fade.length
            left = ahead if fade.is_out else length - ahead
        self.fade = _Fade(self.played + left, length, True)


def _play_arguments(loops: Any = 0, start: Any = 0.0, fade_ms: Any = 0) -> tuple[Any, ...]:
    ctypes.c_float(start)  # It takes what pygame takes.
    return loops, fade_ms


def _position_of(seconds: float) -> int:
    return round(min(seconds, _LATEST_POSITION) * SECOND) if seconds > 0 else 0


class VirtualMusic:
    """The music, and what each of pygame's calls does to it."""

    def __init__(self, clock: MixerClock, pygame: Any, library: Any) -> None:
        music = pygame.mixer.music
        self._clock = clock
        self._pygame = pygame
        self._player = MusicPlayer(music, library)
        self._piece: _Piece | None = None
        self._end_event = music.get_endevent
        self._now = self._queued_loops = 0
        self._is_queue_irregular = self._has_warned = False
        #: By owner and name, the calls that change something.
        self.changes: dict[tuple[Any, str], Handler] = {
            (music, "load"): self._load,
            (music, "unload"): self._load,
            (music, "queue"): self._queue,
            (music, "play"): self._play,
            (music, "stop"): self._stop,
            (music, "fadeout"): self._fade_out,
            (music, "pause"): functools.partial(self._set_paused, True),
            (music, "unpause"): functools.partial(self._set_paused, False),
            (music, "rewind"): self._rewind,
            (music, "set_pos"): self._set_position,
            # What has ended by now has done so with the old event.
            (music, "set_endevent"): lambda call, *args, **named: call(*args, **named),
        }
        #: Likewise, those that a game may repeat until the music is over.
        self.questions: dict[tuple[Any, str], Handler] = {
            (music, "get_busy"): self._is_busy,
            (music, "get_pos"): self._time_played,
        }

    def advance(self, now: int) -> None:
        while (piece := self._piece) is not None and not piece.is_paused:
            left = piece.time_left()
            duration = int(max(min(left, now - self._now), 0))
            piece.play_for(duration)
            self._now += duration
            if duration < left and (piece.lengths or self._player.is_playing()):
                break
            self._finish()
        self._now = max(now, self._now)

    def is_playing(self) -> bool:
        return self._piece is not None and not self._piece.is_paused

    def forget(self) -> None:
        """The mixer has closed, which ends the music."""
        self._note_end()

    def play_aloud(self) -> None:
        """Have SDL play what the game takes to be playing."""
        if (piece := self._piece) is None:
            return
        if not self._player.play(piece.times, piece.position):
            self._player.play(piece.times, 0)
        if piece.is_paused:
            self._player.pause()

    def _note_end(self) -> None:
        if (piece := self._piece) is not None:
            self._piece = None
            self._clock.note_end(self._now, self._end_event(), piece.is_irregular)

    def _finish(self) -> None:
        is_irregular = self._piece is not None and self._piece.is_irregular
        self._note_end()
        self._player.halt()
        if self._player.load_queued():
            self._start(self._queued_loops, 0, 0, is_irregular or self._is_queue_irregular)

    def _start(self, loops: int, position: int, fade_ms: int, is_irregular: bool) -> bool:
        self._piece = None
        if (lengths := self._player.lengths()) is None:
            is_irregular = self._clock.note_change(is_regular=False)
            self._warn_of_unknown_length()
        if not self._player.play(loops, position, fade_ms):
            return False
        fade = _Fade(fade_ms * MS, fade_ms * MS, False) if fade_ms > 0 else None
        self._piece = _Piece(lengths, loops or 1, position, is_irregular, fade=fade)
        return True

    def _warn_of_unknown_length(self) -> None:
        if not self._has_warned:
            self._has_warned = True
            notice(
                "SDL cannot tell how long this music is, so it ends by the real clock, and two "
                "runs with one seed may differ. An OGG or WAV file ends by game time."
            )

    def _changed_piece(self) -> _Piece | None:
        if (piece := self._piece) is not None:
            piece.is_irregular |= self._clock.note_change()
        return piece

    def _wait_for_fade(self) -> None:
        """SDL holds up a call that would cut a fade short."""
        if self.is_playing() and (piece := self._piece) and piece.fade and piece.fade.is_out:
            self._clock.sleep_until(self._now + int(piece.time_left()))
            self._now = max(self._clock.now(), self._now)
            self._changed_piece()
            self._finish()

    def _error(self) -> Exception:
        return self._pygame.error(self._pygame.get_error())  # type: ignore[no-any-return]

    # The game's calls

    def _load(self, load: Any, /, *args: Any, **named: Any) -> None:
        self._wait_for_fade()
        load(*args, **named)
        self._clock.note_change()
        self._piece = None

    def _queue(self, queue: Any, /, *args: Any, **named: Any) -> None:
        queue(*args, **named)
        self._queued_loops = index(args[2] if args[2:] else named.get("loops", 0))
        self._is_queue_irregular = self._clock.note_change()

    def _play(self, play: Any, /, *args: Any, **named: Any) -> None:
        if not fit_c_ints(_play_arguments, args, named) or not self._player.is_loaded():
            play(*args, **named)  # It raises pygame's own error.
        loops, fade_ms = map(index, _play_arguments(*args, **named))
        start = ctypes.c_float(args[1] if args[1:] else named.get("start", 0.0)).value
        self._wait_for_fade()
        if not self._start(loops, _position_of(start), fade_ms, self._clock.note_change()):
            raise self._error()

    def _stop(self, stop: Any, /, *args: Any, **named: Any) -> None:
        stop(*args, **named)
        self._changed_piece()
        self._note_end()

    def _fade_out(self, fade_out: Any, /, *args: Any, **named: Any) -> None:
        fade_out(*args, **named)
        if (piece := self._changed_piece()) is not None and index(args[0]) > 0:
            piece.fade_out(index(args[0]) * MS)
        else:
            self._note_end()

    def _set_paused(self, is_paused: bool, call: Any, /, *args: Any, **named: Any) -> None:
        call(*args, **named)
        if (piece := self._changed_piece()) is not None:
            piece.is_paused = is_paused

    def _rewind(self, rewind: Any, /, *args: Any, **named: Any) -> None:
        rewind(*args, **named)
        if (piece := self._changed_piece()) is not None:
            piece.position = 0
            self.play_aloud()

    def _set_position(self, set_position: Any, /, *args: Any, **named: Any) -> None:
        if (piece := self._changed_piece()) is None:
            set_position(*args, **named)  # It raises pygame's own error.
            return
        self._player.play(-1, 0)  # SDL winds only what it is playing, and it may have finished.
        self._player.pause()
        try:
            set_position(*args, **named)
            piece.position = _position_of(float(args[0]))
        finally:
            self.play_aloud()

    def _is_busy(self, ask: Any, /, *args: Any, **named: Any) -> bool:
        ask(*args, **named)
        return self._clock.answer("mixer_music.get_busy", self.is_playing())

    def _time_played(self, ask: Any, /, *args: Any, **named: Any) -> int:
        if args or named:  # Plain pygame's would divide by zero, since its `play` has never run.
            ask(*args, **named)
        played = self._piece.played // MS if self._piece else -1
        return self._clock.answer("mixer_music.get_pos", played)
