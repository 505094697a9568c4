"""Plays the sound that comes on its standard input, until that ends.

It runs as a script, with SDL's file, the frequency, the size of a sample as pygame gives it, the
number of speakers, and the number of samples in a buffer.
"""

import ctypes
import os
import sys
import threading

_INIT_AUDIO = 0x10
_FORMATS = {8: 0x0008, -8: 0x8008, 16: 0x0010, -16: 0x8010, 32: 0x8120, -32: 0x8120}
_Fill = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int)


class _Wanted(ctypes.Structure):
    """`SDL_AudioSpec`"""

    _fields_ = (
        ("frequency", ctypes.c_int),
        ("format", ctypes.c_uint16),
        ("speakers", ctypes.c_uint8),
        ("silence", ctypes.c_uint8),
        ("samples", ctypes.c_uint16),
        ("size", ctypes.c_uint32),
        ("fill", _Fill),
        ("userdata", ctypes.c_void_p),
    )


def main(library: str, frequency: int, size: int, speakers: int, samples: int) -> None:
    os.closerange(3, os.sysconf("SC_OPEN_MAX"))  # The pipe's other end is among them.
    ctypes.CDLL(None).prctl(15, b"crafter-sound", 0, 0, 0)  # PR_SET_NAME
    sdl, has_ended = ctypes.CDLL(library), threading.Event()

    def fill(userdata: int, buffer: int, length: int) -> None:
        data = b""
        while len(data) < length and (part := os.read(0, length - len(data))):
            data += part
        ctypes.memmove(buffer, data.ljust(length, b"\0"), length)
        if len(data) < length:
            has_ended.set()

    wanted = _Wanted(frequency, _FORMATS[size], speakers, 0, samples, 0, _Fill(fill))

    def start() -> bool:
        sdl.SDL_Init(_INIT_AUDIO)
        device = sdl.SDL_OpenAudioDevice(None, 0, ctypes.byref(wanted), None, 0)
        sdl.SDL_PauseAudioDevice(device, 0)
        return bool(device)

    os.environ["SDL_NO_SIGNAL_HANDLERS"] = "1"
    if not start():  # The game's sounds must still take their time.
        print(
            "crafter-debug: there is no sound after going back: no device opens.", file=sys.stderr
        )
        sdl.SDL_Quit()
        os.environ["SDL_AUDIODRIVER"] = "dummy"
        start()
    has_ended.wait()
    sdl.SDL_Quit()


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
