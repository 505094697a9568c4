"""Puts pyglet's media players on game time, and the ends of their streams on the tape."""

from __future__ import annotations

import contextlib
import sys
import weakref
from collections.abc import Callable, Iterator
from threading import get_ident
from types import SimpleNamespace
from typing import Any

from ..._core.loop.clock import SECOND, GameClock
from ..base import Loop
from .events import is_games_turn
from .numbering import Numbering
from .posts import PLAYER, Post, PostedEvents

_END = "on_eos"


class MediaPlayers:
    """The patches on `pyglet.media.Player`.

    While the game's clock flows, a stream ends when its driver has played it. On a virtual clock it
    ends when it has lasted its length, whatever the driver says.
    """

    def __init__(self, loop: Loop, clock: GameClock, posts: PostedEvents) -> None:
        self._loop = loop
        self._patches = patches = loop.patches
        self._clock = clock
        self._tape = loop.tape
        self._posts = posts
        self._players = posts.known[PLAYER] = Numbering()
        # By a player's timer, since its last seek: whether the driver has come to the end, and
        # whether the game has heard of it.
        self._played_out: weakref.WeakSet[Any] = weakref.WeakSet()
        self._reported: weakref.WeakSet[Any] = weakref.WeakSet()
        self._is_muted = False
        self._is_looking = False
        patches.after_import("pyglet.media.player", self._patch)
        patches.after_import("pyglet.media.drivers.silent.adaptation", self._patch_silent_driver)

    def _patch(self, module: Any) -> None:
        patches = self._patches
        patches.set(module, "time", SimpleNamespace(perf_counter=self._now, time=self._now))
        patches.wrap(module.Player, "__init__", self._open)
        patches.wrap(module.Player, "dispatch_event", self._dispatch)
        patches.wrap(module.PlaybackTimer, "set_time", self._seek)
        patches.wrap(module._PlayerProperty, "__set__", self._set)
        self._posts.intercept, self._posts.due = self._note_end, self._ends

    def _patch_silent_driver(self, module: Any) -> None:
        def update(real: Callable[[Any], None], audio: Any) -> None:
            with contextlib.suppress(AssertionError):  # A tape may set the clock back a little.
                real(audio)

        self._patches.wrap(module.SilentAudioPlayer, "_update_play_cursor", update)

    def _now(self) -> float:
        """For `PlaybackTimer`. How often a driver asks depends on the machine, so is not taped."""
        asker = sys._getframe(2).f_back  # of `Player.time`
        is_driver = asker and asker.f_globals.get("__name__", "").startswith("pyglet.media.drivers")
        is_games = not (is_driver or self._is_looking) and get_ident() == self._loop.thread
        return (self._clock.read("player") if is_games else self._clock.now()) / SECOND

    def _open(self, init: Callable[..., None], player: Any, /, *args: Any, **named: Any) -> None:
        init(player, *args, **named)
        if is_games_turn(self._tape):
            self._players.add(player)

    def _seek(self, set_time: Callable[[Any, float], None], timer: Any, value: float) -> None:
        self._played_out.discard(timer)
        self._reported.discard(timer)
        set_time(timer, value)

    def _dispatch(self, dispatch: Any, player: Any, name: str, *args: Any) -> Any:
        if name == _END:
            self._reported.add(player._timer)
        return dispatch(player, name, *args)

    def _note_end(self, post: Post) -> bool:
        """On the driver's thread, as a rule."""
        if post.name != _END or self._players.number_of(post.dispatcher) is None:
            return False
        self._played_out.add(post.dispatcher._timer)
        if not self._clock.is_virtual():
            self._posts.wake()
        return True

    def _ends(self) -> Iterator[Post]:
        for _, player in self._players.items():
            is_sounding = player.playing and player.source and player._audio_player is not None
            if is_sounding and player._timer not in self._reported and self._is_over(player):
                yield Post(player, _END)

    def _is_over(self, player: Any) -> bool:
        if not self._clock.is_virtual() or (duration := player.source.duration) is None:
            return player._timer in self._played_out
        self._is_looking = True
        try:
            return bool(player._timer.get_time() >= duration)
        finally:
            self._is_looking = False

    # Nothing is heard while the game is on its way to a tick.

    def _set(self, assign: Any, attribute: Any, player: Any, value: object) -> None:
        assign(attribute, player, value)
        is_hurried = self._tape is not None and self._tape.fast_forwarding
        if is_hurried and player._audio_player and self._players.number_of(player) is not None:
            player._audio_player.set_volume(0.0)
            self._is_muted = True

    def unmute(self) -> None:
        """Does nothing until the game has arrived."""
        if self._is_muted and self._tape is not None and not self._tape.fast_forwarding:
            self._is_muted = False
            for _, player in self._players.items():
                player.volume = player.volume
