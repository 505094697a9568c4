"""A pyglet game that notes all that reaches it from outside. `digest` covers it all, with times.

The key S plays a sound, T starts a thread that posts events, and W makes the window wider.
"""

import os
import threading
import time
import zlib

import pyglet
from pyglet.window import key

pyglet.options["audio"] = ("silent",)
import pyglet_gamepad  # noqa: E402

SOUND_SECONDS = 0.25
heard, digest, held, started = [], 0, 0, 0.0


def note(*what):
    global digest
    digest = zlib.crc32(repr((what, pyglet.clock.get_default().time())).encode(), digest)
    if what[0] != "update":
        heard.append(what)


class Loader(pyglet.event.EventDispatcher):
    def on_loaded(self, level):
        note("loaded", level.size)


class Level:
    size = 7


class Game(pyglet.window.Window):
    def on_draw(self):
        self.clear()

    def on_key_press(self, symbol, modifiers):
        global started
        if symbol == key.S:
            started = pyglet.clock.get_default().time()
            player.queue(pyglet.media.synthesis.Silence(SOUND_SECONDS))
            player.play()
        elif symbol == key.T:
            threading.Thread(target=load, daemon=True).start()
            self.post_event("on_message", [self])
        elif symbol == key.W:
            self.set_size(self.width + 10, self.height)
            note("widened", self.width)

    def on_message(self, message):
        note("message", len(message), type(message) is dict and load.result)


def load():
    loader.post_event("on_loaded", Level())
    pyglet.clock.schedule_once(lambda dt: (note("scheduled"), scheduled.set()), 0)
    scheduled.wait()
    time.sleep(0 if "DISPLAY" in os.environ else 0.5)  # So that one replay is far ahead of it.
    load.result = "ready"
    window.post_event("on_message", {"a": [1], "b": 2})


def update(dt):
    global held
    held += keys[key.RIGHT]
    note("update", dt, window.size, window._mouse_x, player.time, [pad.leftx for pad in pads])


def listen(name):
    return lambda *args: note(name, *args)


Loader.register_event_type("on_loaded")
Game.register_event_type("on_message")
config = pyglet.gl.Config(red_size=8, green_size=8, blue_size=8, double_buffer=True)
window, keys = Game(64, 48, resizable=True, config=config), key.KeyStateHandler()
loader, player, scheduled = Loader(), pyglet.media.Player(), threading.Event()
names = set(window.event_types) - {"on_draw", "on_refresh", "on_message"}
window.push_handlers(**{name: listen(name) for name in names if name.startswith("on_")})
window.push_handlers(keys)
player.on_player_eos = lambda: note("ended", pyglet.clock.get_default().time() - started)

pads, manager = pyglet.input.get_controllers(), pyglet.input.ControllerManager()
pyglet_gamepad.managers.append(manager)
manager.on_connect = lambda pad: note("connected", pad.name)
for pad in pads:
    pad.on_button_press = lambda pad, button: note("pressed", button)
    pad.on_button_release = lambda pad, button: note("released", button)
    pad.open()

note("desktop", window.display.get_default_screen().width, window.get_location())
pyglet.clock.schedule_interval(update, 1 / 60)
pyglet.app.run()
