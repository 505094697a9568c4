"""`Sound`, `Channel` and the functions of `pygame.mixer`, on game time."""

from __future__ import annotations

import ctypes
import functools
import math
from collections.abc import Callable, Iterable
from operator import index
from typing import Any

from ...._core.loop.clock import SECOND
from ..arguments import fit_c_ints
from .channel import FULL_VOLUME, Channel, Clip
from .clock import MS, Handler, MixerClock


def _number_of(channel: object) -> int:
    """A pygame Channel holds it as its first field. Only pygame-ce gives it as `id`."""
    return ctypes.c_int.from_address(id(channel) + object.__basicsize__).value


def _play_arguments(loops: Any = 0, maxtime: Any = -1, fade_ms: Any = 0) -> tuple[int, ...]:
    return index(loops), index(maxtime), index(fade_ms)


class VirtualChannels:
    """The mixer's channels, and what each of pygame's calls does to them.

    Most handlers call pygame's own function first, which plays the sound and refuses bad arguments.
    """

    def __init__(self, clock: MixerClock, pygame: Any, library: Any) -> None:
        self._clock = clock
        self._pygame = pygame
        self._library = library
        mixer = pygame.mixer
        self._sound_type = sound = getattr(mixer, "SoundType", mixer.Sound)
        channel = getattr(mixer, "ChannelType", mixer.Channel)
        self._real_channel, self._real_play = mixer.Channel, channel.play
        self._count = mixer.get_num_channels
        self._channels: dict[int, Channel] = {}
        self._reserved = self._now = 0
        self._stop = functools.partial(
            Channel.stop, goes_on=mixer.get_sdl_mixer_version() >= (2, 8, 0)
        )
        #: By owner and name, the calls that change something.
        self.changes: dict[tuple[Any, str], Handler] = {
            (sound, "play"): self._play_anywhere,
            (channel, "play"): self._play_on,
            (channel, "queue"): self._queue,
            (channel, "set_volume"): self._set_volume,
            (channel, "set_endevent"): self._set_end_event,
            (channel, "get_endevent"): self._reader(lambda each: each.end_event),
            (mixer, "set_num_channels"): self._set_count,
            (mixer, "set_reserved"): self._reserve,
        }
        for name, act in (
            ("stop", self._stop),
            ("fadeout", Channel.fade_out),
            ("pause", Channel.pause),
            ("unpause", Channel.unpause),
        ):
            self.changes[mixer, name] = functools.partial(self._on_all, act)
            self.changes[channel, name] = functools.partial(self._on_some, self._named_by, act)
            self.changes[sound, name] = functools.partial(self._on_some, self._playing, act)
        #: Likewise, those that a game may repeat until a sound is over.
        self.questions: dict[tuple[Any, str], Handler] = {
            (sound, "get_num_channels"): self._count_playing,
            (channel, "get_busy"): self._is_busy,
            (channel, "get_sound"): self._reader(lambda each: each.clip and each.clip.sound),
            (channel, "get_queue"): self._reader(lambda each: each.queued and each.queued.sound),
            (channel, "get_volume"): self._reader(lambda each: each.volume / FULL_VOLUME),
            (mixer, "get_busy"): self._is_any_busy,
            (mixer, "find_channel"): self._find,
        }

    def advance(self, now: int) -> None:
        self._now = now
        for channel in self._channels.values():
            channel.advance(now)

    def is_playing(self) -> bool:
        return any(each.clip for each in self._channels.values())

    def forget(self) -> None:
        """The mixer has closed."""
        self._channels.clear()

    def play_aloud(self) -> None:
        """SDL has missed some calls. Sounds that go round are played again, from their start."""
        for number, channel in self._channels.items():
            self._library.Mix_Volume(number, channel.volume)
            if (clip := channel.clip) is not None and (left := channel.time_left()) > clip.length:
                maxtime = int(min(left / MS + 1, 2**31 - 1)) if left < math.inf else -1
                self._real_play(self._real_channel(number), clip.sound, -1, maxtime)
                if channel.paused_at is not None:
                    self._library.Mix_Pause(number)

    def _channel(self, number: int) -> Channel:
        if number not in self._channels:
            channel = Channel(functools.partial(self._note_end, number))
            channel.advance(self._now)
            self._channels = dict(sorted([*self._channels.items(), (number, channel)]))
        return self._channels[number]

    def _note_end(self, number: int, channel: Channel, moment: int) -> None:
        code = {"code": number} if channel.end_event >= self._pygame.USEREVENT else {}
        self._clock.note_end(moment, channel.end_event, channel.is_irregular, **code)

    def _named_by(self, real: object) -> list[Channel]:
        return [self._channel(_number_of(real))]

    def _playing(self, sound: object) -> list[Channel]:
        return [each for each in self._channels.values() if each.clip and each.clip.sound is sound]

    def _first_free(self, first: int) -> int:
        numbers = range(first, self._count())
        return next((number for number in numbers if self._channel(number).clip is None), -1)

    def _clip(self, sound: object) -> Clip:
        return Clip(sound, round(self._sound_type.get_length(sound) * SECOND))

    # Playing

    def _play_anywhere(self, play: Any, sound: Any, /, *args: Any, **named: Any) -> Any:
        is_valid = isinstance(sound, self._sound_type) and fit_c_ints(_play_arguments, args, named)
        if not is_valid or not (clip := self._clip(sound)).length:
            return play(sound, *args, **named)  # It plays nothing.
        if (number := self._clock.answer("Sound.play", self._first_free(self._reserved))) < 0:
            return None
        self._real_play(real := self._real_channel(number), sound, *args, **named)
        self._start(number, clip, _play_arguments(*args, **named))
        self._library.Mix_Volume(number, FULL_VOLUME)
        self._channel(number).volume = FULL_VOLUME
        return real

    def _play_on(self, play: Any, real: Any, /, *args: Any, **named: Any) -> None:
        play(real, *args, **named)
        if (clip := self._clip(args[0] if args else named.pop("Sound"))).length:
            self._start(_number_of(real), clip, _play_arguments(*args[1:], **named))

    def _start(self, number: int, clip: Clip, arguments: tuple[int, ...]) -> None:
        channel, is_irregular = self._channel(number), self._clock.note_change()
        channel.is_irregular |= is_irregular  # for the end of the sound that it cuts off
        channel.play(clip, *arguments)
        channel.is_irregular = is_irregular
        self._hush(number)

    def _queue(self, queue: Any, real: Any, /, *args: Any, **named: Any) -> None:
        queue(real, *args, **named)
        if (clip := self._clip(*args)).length:
            self._change(self._named_by(real), lambda channel: channel.queue(clip))
            self._hush(_number_of(real))

    def _hush(self, number: int) -> None:
        if self._clock.is_fast_forwarding():
            self._library.Mix_HaltChannel(number)

    # Other changes

    def _change(self, channels: Iterable[Channel], act: Callable[..., None], *args: Any) -> None:
        is_irregular = self._clock.note_change()
        for channel in channels:
            channel.is_irregular |= is_irregular
            act(channel, *map(index, args))

    def _on_all(self, act: Any, call: Any, /, *args: Any, **named: Any) -> None:
        call(*args, **named)
        self._change(self._channels.values(), act, *args)

    def _on_some(self, find: Any, act: Any, call: Any, /, *args: Any, **named: Any) -> None:
        call(*args, **named)
        self._change(find(args[0]), act, *args[1:])

    def _set_volume(self, set_volume: Any, real: Any, /, *args: Any, **named: Any) -> None:
        set_volume(real, *args, **named)
        volume = 1.0 if args[1:] else ctypes.c_float(float(args[0])).value  # Two are for panning.
        if -1 < (level := volume * FULL_VOLUME) < 2**31:
            self._channel(_number_of(real)).volume = min(int(level), FULL_VOLUME)

    def _set_end_event(self, set_event: Any, real: Any, /, *args: Any, **named: Any) -> None:
        """SDL's channel gets none, or it would post that by the real clock."""
        if not fit_c_ints(lambda kind=0, /: [kind], args, named):
            set_event(real, *args, **named)
        self._channel(_number_of(real)).end_event = index(args[0]) if args else 0

    def _set_count(self, set_count: Any, /, *args: Any, **named: Any) -> None:
        set_count(*args, **named)
        for number, channel in self._channels.items():
            if number >= self._count():
                channel.stop(goes_on=False)
                channel.volume = FULL_VOLUME

    def _reserve(self, reserve: Any, /, *args: Any, **named: Any) -> Any:
        outcome = reserve(*args, **named)
        self._reserved = min(max(index(args[0]), 0), self._count())
        return outcome

    # Questions

    def _reader(self, read: Callable[[Channel], Any]) -> Handler:
        def answer(ask: Any, real: Any, /, *args: Any, **named: Any) -> Any:
            ask(real, *args, **named)
            return read(self._channel(_number_of(real)))

        return answer

    def _is_busy(self, ask: Any, real: Any, /, *args: Any, **named: Any) -> bool:
        ask(real, *args, **named)
        return self._clock.answer("Channel.get_busy", bool(self._channel(_number_of(real)).clip))

    def _is_any_busy(self, ask: Any, /, *args: Any, **named: Any) -> bool:
        ask(*args, **named)
        return self._clock.answer("mixer.get_busy", self.is_playing())

    def _count_playing(self, ask: Any, sound: Any, /, *args: Any, **named: Any) -> int:
        ask(sound, *args, **named)
        return self._clock.answer("Sound.get_num_channels", len(self._playing(sound)))

    def _find(self, find: Any, /, *args: Any, **named: Any) -> Any:
        find(*args, **named)
        if (number := self._first_free(0)) < 0 and any((*args, *named.values())):
            # The oldest. Of those that began in one millisecond, SDL takes the last.
            numbers = reversed(range(self._count()))
            number = min(numbers, key=lambda each: self._channel(each).began // MS)
        number = self._clock.answer("find_channel", number)
        return None if number < 0 else self._real_channel(number)
