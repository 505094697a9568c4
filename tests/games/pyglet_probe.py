"""A pyglet game with no line of ours in it. With `eager`, it also has work for every turn."""

import sys

import pyglet
from pyglet.window import key

window = pyglet.window.Window(101, 57)
keys = key.KeyStateHandler()
window.push_handlers(keys)
corners = {
    (0, 56): (255, 0, 0),
    (100, 56): (0, 255, 0),
    (0, 0): (0, 0, 255),
    (100, 0): (255, 255, 0),
}
dots = [pyglet.shapes.Rectangle(x, y, 1, 1, colour) for (x, y), colour in corners.items()]
dts, held, seen = [], 0, []


def update(dt):
    global held
    dts.append(dt)
    held += keys[key.RIGHT]


@window.event
def on_draw():
    window.clear()
    for dot in dots:
        dot.draw()


@window.event
def on_text(text):
    seen.append(text)


@window.event
def on_mouse_press(x, y, button, modifiers):
    seen.append([x, y, button])


pyglet.clock.schedule_interval(update, 1 / 60)
if "eager" in sys.argv:
    pyglet.clock.schedule(lambda dt: None)
pyglet.app.run()
