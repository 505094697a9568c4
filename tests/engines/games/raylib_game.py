"""The conformance suite's game for raylib. `test_conformance.py` says what it must do.

It uses each of the three ways to call raylib.
"""

import pyray
from raylib import GetKeyPressed, ffi, rl

CORNERS = {(0, 0): (255, 0, 0), (100, 0): (0, 255, 0), (0, 56): (0, 0, 255)}
CORNERS[100, 56] = (255, 255, 0)

pyray.set_trace_log_level(pyray.LOG_WARNING)
pyray.init_window(101, 57, "conformance")
pyray.set_exit_key(pyray.KEY_NULL)
rl.SetTargetFPS(60)
frames, held, dts, keys, typed, clicks = 0, 0, [], [], "", []


def window_id():
    return ffi.cast("unsigned long *", rl.GetWindowHandle())[0]


def update():
    global held, typed
    dts.append(pyray.get_frame_time() * 1000)
    held += pyray.is_key_down(pyray.KEY_RIGHT)
    keys.extend(iter(GetKeyPressed, 0))
    typed += "".join(map(chr, iter(rl.GetCharPressed, 0)))
    for button in (pyray.MOUSE_BUTTON_LEFT, pyray.MOUSE_BUTTON_RIGHT):
        if pyray.is_mouse_button_pressed(button):
            clicks.append([rl.GetMouseX(), rl.GetMouseY(), button == pyray.MOUSE_BUTTON_RIGHT])


def draw():
    global frames
    frames += 1
    pyray.begin_drawing()
    pyray.clear_background(pyray.BLACK)
    for (x, y), colour in [*CORNERS.items(), ((50, 28), (frames % 256, 0, 0))]:
        pyray.draw_rectangle(x, y, 1, 1, (*colour, 255))
    pyray.end_drawing()


if __name__ == "__main__":
    while not pyray.window_should_close():
        update()
        draw()
    pyray.close_window()
