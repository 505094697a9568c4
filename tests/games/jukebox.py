"""Uses every part of pygame's mixer on a schedule, and logs what it is told.

A tick lasts 10 ms. `log` has each end event with its tick, and each answer when it changes.
"""

import io
import wave

import pygame

pygame.init()
screen, mixer, music = pygame.display.set_mode((32, 32)), pygame.mixer, pygame.mixer.music
CHANNEL_END, MUSIC_END, ALARM = range(pygame.USEREVENT + 1, pygame.USEREVENT + 4)


def song(ms):
    with wave.open(file := io.BytesIO(), "wb") as writer:
        writer.setparams((1, 2, 44100, 0, "NONE", ""))
        writer.writeframes(bytes(2 * round(44.1 * ms)))
    return io.BytesIO(file.getvalue())


mixer.set_num_channels(3)
short, long = (mixer.Sound(buffer=bytes(4 * round(44.1 * ms))) for ms in (45, 195))
channels = a, b, c = [mixer.Channel(number) for number in range(3)]
for channel in channels:
    channel.set_endevent(CHANNEL_END)
music.set_endevent(MUSIC_END)


def name(thing):
    """Two Channels for one channel are not equal, but they share their end event."""
    if not isinstance(thing, mixer.Channel):
        return {short: "short", long: "long"}.get(thing)
    thing.set_endevent(ALARM)
    [found] = [x for x, each in zip("abc", channels, strict=True) if each.get_endevent() == ALARM]
    thing.set_endevent(CHANNEL_END)
    return found


def note(*values):
    log.append((n, *values))


SOUNDS = {
    1: lambda: note("play", *(name(x.play()) for x in (long, short, long, short))),
    2: lambda: note("find", name(mixer.find_channel()), name(mixer.find_channel(True))),
    8: lambda: note("find", name(mixer.find_channel()), long.get_num_channels()),
    30: lambda: (a.play(short, loops=2), b.play(long, -1, maxtime=75)),
    50: lambda: (a.play(short), a.queue(long)),
    52: lambda: note("queue", name(a.get_sound()), name(a.get_queue())),
    60: lambda: (note("queue", name(a.get_sound()), name(a.get_queue())), mixer.pause()),
    70: mixer.unpause,
    90: lambda: (mixer.set_reserved(1), note("play", name(long.play(-1)))),
    95: lambda: long.fadeout(75),
    98: lambda: note("volume", b.get_volume()),
    105: lambda: (note("volume", b.get_volume()), c.play(long, fade_ms=100)),
    110: lambda: (note("volume", c.get_volume()), c.stop(), note("volume", c.get_volume())),
    # The two fall due within one tick, in the other order than that of their making.
    115: lambda: (a.play(short), pygame.time.set_timer(ALARM, 42, 1)),
}
MUSIC = {
    1: lambda: (music.load(song(95)), music.queue(song(45), loops=2), music.play()),
    5: lambda: note("pos", music.get_pos()),
    15: lambda: note("pos", music.get_pos()),
    30: lambda: (note("pos", music.get_pos()), music.load(song(205)), music.play(start=0.1)),
    45: music.play,
    50: music.pause,
    60: music.unpause,
    62: music.rewind,
    70: lambda: (music.set_pos(0.17), note("pos", music.get_pos())),
    80: lambda: music.play(-1),
    105: lambda: music.fadeout(35),
    112: music.play,
    117: music.stop,
}

n, log, was_busy = 0, [], {}
pygame.display.flip()
while not pygame.event.get(pygame.QUIT):
    n += 1
    for event in [x for x in pygame.event.get() if x.type >= CHANNEL_END]:
        note("end", {MUSIC_END: "music", ALARM: "alarm"}.get(event.type) or "abc"[event.code])
    for schedule in (SOUNDS, MUSIC):
        schedule.get(n, int)()
    for part in (mixer, music):
        if was_busy.get(part, False) != (is_busy := part.get_busy()):
            note("busy" if is_busy else "idle", "music" if part is music else "mixer")
        was_busy[part] = is_busy
    pygame.time.wait(10)
    pygame.display.flip()
