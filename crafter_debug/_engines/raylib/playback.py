"""Sounds and music by game time.

The sound card plays in real time, which a step outruns. So while time is virtual, whether a sound
is playing, and how far music has got, are worked out from when the game started them.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from ..._core.loop.clock import SECOND, GameClock
from .library import Library

_Change = Literal["play", "stop", "pause", "resume", "pitch", "seek", "unload"]
_CHANGES: dict[_Change, str] = {
    "play": "PlaySound PlayMusicStream",
    "stop": "StopSound StopMusicStream",
    "pause": "PauseSound PauseMusicStream",
    "resume": "ResumeSound ResumeMusicStream",
    "pitch": "SetSoundPitch SetMusicPitch",
    "seek": "SeekMusicStream",
    "unload": "UnloadSound UnloadSoundAlias UnloadMusicStream",
}


@dataclass
class _Track:
    """Where one sound or piece of music is."""

    #: The game time at which it was `seconds` in.
    seen_at: int
    seconds: float = 0.0
    pitch: float = 1.0
    is_started: bool = False
    is_paused: bool = False

    def is_playing(self) -> bool:
        return self.is_started and not self.is_paused


class Playback:
    """The patches on the calls that start, stop and ask about a `Sound` or a `Music`."""

    def __init__(self, clock: GameClock, library: Library) -> None:
        self._clock = clock
        self._ffi = library.ffi
        self._tracks: dict[int, _Track] = {}  # by the address of its buffer
        for change, names in _CHANGES.items():
            library.wrap(names, functools.partial(self._change, change))
        library.wrap("IsSoundPlaying IsMusicStreamPlaying", self._is_playing)
        library.wrap("GetMusicTimePlayed", self._time_played)

    def _key(self, sound: Any) -> int:
        """0 if it has failed to load, or is given as a list."""
        is_struct = isinstance(sound, self._ffi.CData)
        return int(self._ffi.cast("size_t", sound.stream.buffer)) if is_struct else 0

    def _track(self, sound: Any) -> _Track | None:
        """Brought up to the present."""
        if not (key := self._key(sound)) or not sound.frameCount:
            return None
        track = self._tracks.setdefault(key, _Track(now := self._clock.now()))
        if track.is_playing():
            track.seconds += (now - track.seen_at) / SECOND * track.pitch
            if track.seconds >= (length := sound.frameCount / sound.stream.sampleRate):
                track.is_started = getattr(sound, "looping", False)
                track.seconds = track.seconds % length if track.is_started else 0.0
        track.seen_at = now
        return track

    def _change(self, change: _Change, real: Callable[..., None], sound: Any, *args: Any) -> None:
        real(sound, *args)
        if (track := self._track(sound)) is None:
            return
        match change:
            case "play":
                track.seconds, track.is_started, track.is_paused = 0.0, True, False
            case "stop" if track.is_playing():  # raylib does not stop what is paused.
                track.seconds, track.is_started = 0.0, False
            case "pause" | "resume":
                track.is_paused = change == "pause"
            case "pitch" if args[0] > 0:
                track.pitch = args[0]
            case "seek":
                track.seconds = args[0]
            case "unload":
                del self._tracks[self._key(sound)]

    def _is_playing(self, real: Callable[[Any], bool], sound: Any, /) -> bool:
        track = self._track(sound) if self._clock.is_virtual() else None
        return real(sound) if track is None else track.is_playing()

    def _time_played(self, real: Callable[[Any], float], music: Any, /) -> float:
        track = self._track(music) if self._clock.is_virtual() else None
        return real(music) if track is None else track.seconds
