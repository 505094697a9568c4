"""Puts the virtual channels and music in the place of pygame's."""

from __future__ import annotations

import ctypes
import functools
import sys
from threading import RLock
from typing import Any

from ...._platform.stderr import notice
from ...base import Loop, is_version_1
from ..sdl import library_of
from .channels import VirtualChannels
from .clock import Handler, MixerClock
from .music import VirtualMusic

_ASKED_UNTIL_SILENCE = ("get_busy", "get_num_channels")


def _library(mixer: Any) -> Any:
    """The SDL_mixer that pygame has loaded. None if it is not one that is known here."""
    try:  # A library's symbols include those of the libraries that it needs, but on Windows.
        library = ctypes.CDLL("SDL2_mixer") if sys.platform == "win32" else library_of(mixer)
    except (OSError, AttributeError):
        return None
    is_known = hasattr(library, "Mix_MusicDuration") and mixer.get_sdl_mixer_version()[0] == 2
    return library if is_known else None


class VirtualMixer:
    """The patches on `pygame.mixer` for a run on virtual time. Any thread may call them.

    No thread posts the end events. Like a timer's, those that are due are posted before each call
    that could tell.
    """

    def __init__(self, loop: Loop, pygame: Any, library: Any) -> None:
        self._is_open = pygame.mixer.get_init
        self._gates_itself = loop.gates_itself
        self._clock = clock = MixerClock(loop, pygame)
        self._channels = channels = VirtualChannels(clock, pygame, library)
        self._music = music = VirtualMusic(clock, pygame, library)
        self._lock = RLock()
        self.note_held = clock.note_held
        # It decides whether a poll reads the clock, so a client's question must not change it.
        self._is_pending = False
        #: Whether what is heard has parted from what the game takes to be playing.
        self._is_out_of_step = False
        patches = loop.patches
        for (owner, name), handler in (channels.changes | music.changes).items():
            patches.wrap(owner, name, functools.partial(self._change, handler))
        for (owner, name), handler in (channels.questions | music.questions).items():
            patches.wrap(owner, name, functools.partial(self._ask, handler))
        for owner in (pygame, pygame.mixer):
            patches.wrap(owner, "quit", functools.partial(self._change, self._close))
        patches.on_undo(channels.forget)

    @classmethod
    def of(cls, loop: Loop, pygame: Any) -> VirtualMixer | None:
        """None if sounds end by the real clock. A replay does as its tape's run did."""
        clock, tape, mixer = loop.clock, loop.tape, pygame.mixer
        if clock is None or is_version_1(tape) or type(mixer) is not type(sys):
            return None
        is_wanted, library = clock.always_virtual, _library(mixer)
        if is_wanted and library is None:
            notice("sounds end by the real clock: game time needs SDL_mixer 2.6 or a later 2.")
        is_virtual = is_wanted and library is not None
        if tape is not None:
            is_virtual = tape.read("virtual mixer", lambda: is_virtual)
        return cls(loop, pygame, library) if is_virtual and library is not None else None

    def _advance(self, now: int) -> None:
        self._music.advance(now)
        self._channels.advance(now)

    def _change(self, handler: Handler, call: Any, /, *args: Any, **named: Any) -> Any:
        if not self._is_open():
            return call(*args, **named)
        with self._lock:
            self._advance(self._clock.now())
            self._is_out_of_step |= self._clock.is_fast_forwarding()
            self._is_pending = True
            return handler(call, *args, **named)

    def _ask(self, handler: Handler, ask: Any, /, *args: Any, **named: Any) -> Any:
        if not self._is_open():
            return ask(*args, **named)
        now, is_stuck = self._clock.now_for_a_question()
        if is_stuck and ask.__name__ in _ASKED_UNTIL_SILENCE:
            return ask(*args, **named)
        with self._lock:
            self._advance(now)
            return handler(ask, *args, **named)

    def _close(self, quit: Any, /, *args: Any, **named: Any) -> None:
        self._music.forget()
        self._channels.forget()
        quit(*args, **named)

    # A source of `Timers`

    def is_pending(self) -> bool:
        return self._is_pending

    def take_due(self, now: int) -> list[tuple[int, Any]]:
        with self._lock:
            self._advance(now)
            self._is_pending = self._music.is_playing() or self._channels.is_playing()
            return self._clock.take_ends()

    # What is heard

    def note_reopened(self) -> None:
        """In a copy of the game, whose new mixer is silent."""
        self._is_out_of_step = True
        self._music.play_aloud()

    def begin_frame(self) -> None:
        """After a seek, what is heard goes on from where the game is."""
        if self._is_pending and self._gates_itself():
            self._clock.now()  # Play time learns of such a loop's pauses only by being read.
        if self._is_out_of_step and not self._clock.is_fast_forwarding():
            with self._lock:
                self._is_out_of_step = False
                if self._is_open():
                    self._music.play_aloud()
                    self._channels.play_aloud()
