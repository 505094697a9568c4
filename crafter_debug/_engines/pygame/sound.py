"""Passes what a game learns from pygame's mixer through a tape."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from ..._core.loop.tape_hooks import Tape
from ..._platform.patches import Patches
from .mixer_state import open_exactly


class TapedSound:
    """The patches that record how the mixer opened, and which of its channels are busy."""

    def __init__(self, tape: Tape, patches: Patches, pygame: Any, *, is_virtual: bool) -> None:
        """A mixer that `is_virtual` goes by game time, which is on the tape already."""
        self._tape = tape
        self._pygame = pygame
        self._is_virtual = is_virtual
        mixer = pygame.mixer
        self._init = mixer.init
        # A headless replay always finds a sound card, and the recorded run may have had none.
        patches.wrap(pygame, "init", self._start_all)
        patches.wrap(mixer, "init", self._start_mixer)
        if is_virtual:
            return
        channel_type = getattr(mixer, "ChannelType", mixer.Channel)
        sound_type = getattr(mixer, "SoundType", mixer.Sound)
        for cls, name in ((channel_type, "get_busy"), (sound_type, "get_num_channels")):
            source = f"{cls.__name__}.{name}"
            patches.wrap(cls, name, functools.partial(self._of_object, source))
        patches.wrap(sound_type, "play", self._play)
        patches.wrap(mixer, "find_channel", self._channel)

    def _start_all(self, init: Any) -> Any:
        counts, mixer = init(), self._pygame.mixer
        if not self._tape.read("has mixer", lambda: bool(mixer.get_init())):
            mixer.quit()
        self._match_format()
        return tuple(self._tape.read("init", lambda: counts))

    def _start_mixer(self, init: Any, *args: Any, **kwargs: Any) -> None:
        try:
            init(*args, **kwargs)
        except self._pygame.error as error:
            self._tape.read("mixer.init", error.__str__)
            raise
        if (failure := self._tape.read("mixer.init", lambda: None)) is not None:
            self._pygame.mixer.quit()
            raise self._pygame.error(failure)
        self._match_format()

    def _match_format(self) -> None:
        """A sound's length depends on it, and a sound card may have chosen its own."""
        mixer = self._pygame.mixer
        if self._is_virtual and (format := mixer.get_init()) is not None:
            taped = tuple(self._tape.read("mixer format", lambda: format))
            if taped != format:
                mixer.quit()
                open_exactly(self._init, taped)

    def _of_object(self, source: str, ask: Callable[[Any], Any], owner: object) -> Any:
        return self._tape.read(source, lambda: ask(owner))

    def _play(self, play: Any, sound: Any, *args: Any, **kwargs: Any) -> Any:
        channel = self._channel(play, sound, *args, **kwargs)
        if self._tape.fast_forwarding and not (args[0] if args else kwargs.get("loops")):
            sound.stop()
        return channel

    def _channel(self, find: Any, *args: Any, **kwargs: Any) -> Any:
        """A replay at full speed would find them all busy."""
        real = find(*args, **kwargs)
        if not self._tape.read("free channel", lambda: real is not None):
            return None
        return real or self._pygame.mixer.Channel(0)
