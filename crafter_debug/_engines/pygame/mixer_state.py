"""Opens pygame's mixer again in a forked copy of the game, with what it was playing."""

from __future__ import annotations

import contextlib
import functools
import os
from collections.abc import Callable
from inspect import unwrap
from typing import Any, NamedTuple

from ..._platform.patches import Patches
from .sdl import library_of, set_hints
from .speaker_pipe import SAMPLES, SpeakerPipe
from .virtual_mixer.mixer import VirtualMixer


class _Playing(NamedTuple):
    """The mixer at one moment."""

    #: Its frequency, its size of sample and its number of speakers.
    format: tuple[int, int, int]
    channel_count: int
    music_volume: float
    #: Of each channel: its volume, and its sound if that goes round and round.
    channels: list[tuple[float, Any]]
    #: How far the music has got, in seconds, if it is playing.
    music_at: float | None


def open_exactly(init: Callable[..., Any], format: tuple[int, ...], samples: int = 0) -> None:
    """Open the mixer in a format that `get_init` gave, whatever the sound card would like."""
    frequency, size, speakers = format
    size = 32 if size == -32 else size  # pygame gives floats as signed, and takes them as not.
    init(frequency, size, speakers, samples, allowedchanges=0)


class MixerState:
    """What the mixer is doing, as far as it cannot be asked later."""

    def __init__(
        self, patches: Patches, pygame: Any, sdl: Any, virtual: VirtualMixer | None
    ) -> None:
        """A `virtual` mixer knows for itself what is playing."""
        self._pygame = pygame
        self._virtual = virtual
        self._mixer = mixer = pygame.mixer
        self._sdl = sdl
        self._playing: _Playing | None = None
        self._is_copy = self._is_silent = False
        self._speaker = SpeakerPipe(sdl)
        self._looping: set[int] = set()  # the ids of sounds
        self._music_loops, self._music_start, self._reserved = 0, 0.0, 0
        self._channel = mixer.Channel
        patches.wrap(pygame, "init", self._start)
        patches.wrap(mixer, "init", self._start)
        if virtual is not None:
            return
        patches.wrap(getattr(mixer, "SoundType", mixer.Sound), "play", self._play)
        patches.wrap(getattr(mixer, "ChannelType", mixer.Channel), "play", self._play_on)
        patches.wrap(mixer.music, "play", self._play_music)
        patches.wrap(mixer, "set_reserved", self._reserve)

    # The game's calls

    def _play(self, play: Any, sound: Any, /, *args: Any, **named: Any) -> Any:
        self._note_loops(sound, args[0] if args else named.get("loops"))
        return play(sound, *args, **named)

    def _play_on(self, play: Any, channel: Any, /, *args: Any, **named: Any) -> Any:
        if args:
            self._note_loops(args[0], args[1] if args[1:] else named.get("loops"))
        return play(channel, *args, **named)

    def _note_loops(self, sound: object, loops: object) -> None:
        (self._looping.add if loops == -1 else self._looping.discard)(id(sound))

    def _play_music(self, play: Any, *args: Any, **named: Any) -> None:
        play(*args, **named)
        given = dict(zip(("loops", "start"), args, strict=False)) | named
        self._music_loops, self._music_start = given.get("loops", 0), given.get("start", 0.0)

    def _reserve(self, reserve: Any, *args: Any) -> Any:
        self._reserved = reserved = reserve(*args)
        return reserved

    def _start(self, init: Callable[..., Any], *args: Any, **named: Any) -> Any:
        if not self._is_copy or self._mixer.get_init():
            return init(*args, **named)
        if self._is_silent:
            set_hints(self._sdl, SDL_AUDIODRIVER="dummy")
            return init(*args, **named)
        with self._speaker.listening(self._mixer.get_init):
            return init(*args, **named)

    # Checkpoints

    def note(self) -> None:
        mixer, music, self._playing = self._mixer, self._mixer.music, None
        if (format := mixer.get_init()) is None:
            return
        count, channels, music_at = mixer.get_num_channels(), [], None
        if self._virtual is None:
            for channel in map(self._channel, range(count)):
                sound = channel.get_sound()
                looping = sound if id(sound) in self._looping else None
                channels.append((channel.get_volume(), looping))
            if unwrap(music.get_busy)():
                music_at = self._music_start + unwrap(music.get_pos)() / 1000
        self._playing = _Playing(format, count, music.get_volume(), channels, music_at)

    def reopen(self, *, headless: bool) -> None:
        """Once SDL has forgotten its devices."""
        mixer, music, playing = self._mixer, self._mixer.music, self._playing
        self._is_copy, self._playing = True, None
        self._is_silent = headless or os.environ.get("SDL_AUDIODRIVER") == "dummy"
        if playing is None:
            return
        library = library_of(mixer)
        library.Mix_HookMusicFinished(None)
        library.Mix_CloseAudio()
        open_exactly(functools.partial(self._start, unwrap(mixer.init)), playing.format, SAMPLES)
        unwrap(mixer.set_num_channels)(playing.channel_count)
        music.set_volume(playing.music_volume)
        if self._virtual is not None:
            self._virtual.note_reopened()
            return
        unwrap(mixer.set_reserved)(self._reserved)
        for number, (volume, sound) in enumerate(playing.channels):
            if sound is not None and not headless:
                self._channel(number).play(sound, -1)
            self._channel(number).set_volume(volume)
        if playing.music_at is not None:
            self._go_on_with_music(playing.music_at)

    def _go_on_with_music(self, seconds: float) -> None:
        """From its start, if it has gone round or cannot be wound."""
        for start in (seconds, 0.0):
            with contextlib.suppress(self._pygame.error):
                self._mixer.music.play(self._music_loops, start)
                return
