"""A pygame game with no line of ours in it, which notes what it sees on each turn.

Arguments choose its loop (`limited`, `unlimited`, `sleeping`, `spinning`, `asyncio`, `waiting`,
`parts`, `menu`) and its display (`opengl`, `scaled`, `window`, `renderer`).
`stubborn` ignores QUIT.
"""

import ctypes
import datetime
import random
import sys
import time

import pygame

if "asyncio" in sys.argv:  # It is slow to import.
    import asyncio

SIZE = 101, 57
CORNERS = {(0, 0): "red", (100, 0): "green", (0, 56): "blue", (100, 56): "yellow"}
BEAT = pygame.USEREVENT

pygame.init()
if "renderer" in sys.argv:
    from pygame._sdl2.video import Renderer, Window

    renderer = Renderer(Window(size=SIZE))
elif "window" in sys.argv:
    window = pygame.Window(size=SIZE)
    screen = window.get_surface()
elif "scaled" in sys.argv:
    screen = pygame.display.set_mode(SIZE, pygame.SCALED)
else:
    screen = pygame.display.set_mode(
        SIZE, pygame.OPENGL | pygame.DOUBLEBUF if "opengl" in sys.argv else 0
    )
clock = pygame.time.Clock()
pygame.time.set_timer(BEAT, 100)
turn, beats, dts, events, polls, typed, sabotage = 0, 0, [], [], [], "", None
chance = [random.random(), random.Random().random(), hash("text"), time.time()]
began = datetime.datetime.now()


def gl(name, *types):
    find = ctypes.CDLL(pygame.display.__file__).SDL_GL_GetProcAddress
    find.restype = ctypes.c_void_p
    return ctypes.CFUNCTYPE(None, *types)(find(name.encode()))


def dot(x, y, colour):
    if "opengl" in sys.argv:
        gl("glEnable", ctypes.c_int)(0x0C11)
        gl("glScissor", *[ctypes.c_int] * 4)(x, SIZE[1] - 1 - y, 1, 1)
        gl("glClearColor", *[ctypes.c_float] * 4)(*pygame.Color(colour).normalize()[:3], 0)
        gl("glClear", ctypes.c_int)(0x4000)
    elif "renderer" in sys.argv:
        renderer.draw_color = pygame.Color(colour)
        renderer.draw_point((x, y))
    else:
        screen.set_at((x, y), colour)


def present():
    for (x, y), colour in CORNERS.items():
        dot(x, y, colour)
    dot(50, 28, (turn % 256, 0, 0))
    if "renderer" in sys.argv:
        renderer.present()
    elif "window" in sys.argv:
        window.flip()
    else:
        pygame.display.flip()


def take(event):
    global beats, typed
    if event.type == pygame.QUIT and "stubborn" not in sys.argv:
        print("bye")
        sys.exit(7)
    elif event.type == BEAT:
        beats += 1
    elif event.type == pygame.TEXTINPUT:
        typed += event.text
    elif event.type in (pygame.KEYDOWN, pygame.KEYUP):
        events.append(
            [turn, "down" if event.type == pygame.KEYDOWN else "up", pygame.key.name(event.key)]
        )
    elif event.type in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP, pygame.MOUSEMOTION):
        events.append([turn, pygame.event.event_name(event.type), event.pos])


def update(first_event=None):
    global turn
    turn += 1
    for event in [first_event] if first_event else pygame.event.get():
        take(event)
    keys = pygame.key.get_pressed()
    down = [name for name in ("right", "space", "s") if keys[pygame.key.key_code(name)]]
    down += ["ctrl"] * bool(pygame.key.get_mods() & pygame.KMOD_CTRL)
    down += [pygame.mouse.get_pos()] * pygame.mouse.get_pressed()[0]
    if hasattr(pygame.key, "get_just_pressed"):
        down += ["+space"] * pygame.key.get_just_pressed()[pygame.K_SPACE]
        down += ["-space"] * pygame.key.get_just_released()[pygame.K_SPACE]
    if down:
        polls.append([turn, *down])
    if sabotage:
        secret = "local to the crash"  # noqa: F841
        exec(sabotage)


async def paced_by_asyncio():
    while True:
        update()
        present()
        await asyncio.sleep(0.02)


def main():
    present()
    if "asyncio" in sys.argv:
        asyncio.run(paced_by_asyncio())
    while "menu" in sys.argv and not events:
        clock.tick(50)
        update()
    while True:
        if "sleeping" in sys.argv:
            time.sleep(0.02)
        elif "spinning" in sys.argv:
            end = time.perf_counter() + 0.5
            while time.perf_counter() < end:
                pass
        elif "unlimited" in sys.argv:
            dts.append(clock.tick())
        elif "waiting" not in sys.argv:
            dts.append(clock.tick(50))
        update(pygame.event.wait() if "waiting" in sys.argv else None)
        present()
        for _ in range(3 * ("parts" in sys.argv)):
            pygame.display.update((0, 0, 1, 1))


try:
    main()
finally:
    pygame.quit()
