"""The conformance suite's game for pyglet. `test_conformance.py` says what it must do."""

import pyglet
from pyglet.window import key, mouse

CORNERS = {(0, 56): (255, 0, 0), (100, 56): (0, 255, 0), (0, 0): (0, 0, 255)}
CORNERS[100, 0] = (255, 255, 0)

# With no display, pyglet would choose five bits of red.
config = pyglet.gl.Config(red_size=8, green_size=8, blue_size=8, double_buffer=True)
window, down = pyglet.window.Window(101, 57, config=config), key.KeyStateHandler()
corners = [pyglet.shapes.Rectangle(x, y, 1, 1, colour) for (x, y), colour in CORNERS.items()]
centre = pyglet.shapes.Rectangle(50, 28, 1, 1)
frames, held, dts, keys, typed, clicks = 0, 0, [], [], "", []


def window_id():
    return window._window


def update(dt):
    global held
    dts.append(dt * 1000)
    held += down[key.RIGHT]


@window.event
def on_draw():
    global frames
    frames += 1
    centre.color = frames % 256, 0, 0
    window.clear()
    for dot in [*corners, centre]:
        dot.draw()


@window.event
def on_key_press(symbol, modifiers):
    keys.append(symbol)
    return pyglet.event.EVENT_HANDLED  # Or escape would close the window.


@window.event
def on_text(text):
    global typed
    typed += text


@window.event
def on_mouse_press(x, y, button, modifiers):
    clicks.append([x, window.height - 1 - y, button == mouse.RIGHT])


window.push_handlers(down)
pyglet.clock.schedule_interval(update, 1 / 60)
if __name__ == "__main__":
    pyglet.app.run()
