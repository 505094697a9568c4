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
        self._held: set[int] = set()  # the players whose drivers we have stopped
        self._is_looking = False
        patches.after_import("pyglet.media.player", self._patch)
        patches.after_import("pyglet.media.drivers.silent.adaptation", self._patch_silent_driver)

    def _patch(self, module: Any) -> None:
        patches = self._patches
        patches.set(module, "time", SimpleNamespace(perf_counter=self._now, time=self._now))
        patches.wrap(module.Player, "__init__", self._open)
        patches.wrap(module.Player, "dispatch_event", self._dispatch)
        patches.wrap(module.PlaybackTimer, "set_time", self._seek)
        patches.wrap(module.Player, "_set_playing", self._set_playing)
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
            is_open = self._is_sounding(player) and player._timer not in self._reported
            if is_open and self._is_over(player):
                yield Post(player, _END)

    def _is_sounding(self, player: Any) -> bool:
        return bool(player.playing) and None not in (player.source, player._audio_player)

    def _is_over(self, player: Any) -> bool:
        if not self._clock.is_virtual() or (duration := player.source.duration) is None:
            return player._timer in self._played_out
        self._is_looking = True
        try:
            return bool(player._timer.get_time() >= duration)
        finally:
            self._is_looking = False

    # The drivers stand still while the game is paused or on its way to a tick, since they would
    # come to the end of a stream too soon. One that has fallen behind its player catches up.

    def _set_playing(self, set_playing: Any, player: Any, is_playing: bool) -> None:
        set_playing(player, is_playing)
        if self._is_fast_forwarding():
            self._hold(player)

    def _is_fast_forwarding(self) -> bool:
        return self._tape is not None and self._tape.fast_forwarding

    def _hold(self, player: Any) -> None:
        number = self._players.number_of(player)
        if number is not None and self._is_sounding(player):
            player._audio_player.stop()
            self._held.add(number)

    def hold_all(self) -> None:
        for number, player in self._players.items():
            if number not in self._held:
                self._hold(player)

    def go_on(self) -> None:
        """Does nothing until the game has arrived."""
        while self._held and not self._is_fast_forwarding():
            player = self._players.get(self._held.pop())
            if (
                player is not None
                and self._is_sounding(player)
                and player._timer not in self._played_out
            ):
                player._audio_player.play()
