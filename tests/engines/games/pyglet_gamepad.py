"""Gives pyglet one gamepad on Linux, if `GAMEPAD` names a FIFO. Otherwise there is none.

Only the kernel's device is imitated. Write a line such as `0 1` to give its first control that
value, or `connect` to plug in a second one.
"""

import os

import pyglet
from pyglet.app.xlib import XlibSelectDevice
from pyglet.input import AbsoluteAxis, Button, Device
from pyglet.input.linux import evdev


class Gamepad(XlibSelectDevice, Device):
    ff_types, connected = (), True

    def __init__(self):
        super().__init__(None, "Gamepad")
        self.controls = [Button("a"), AbsoluteAxis("x", -100, 100), AbsoluteAxis("y", -100, 100)]
        codes = [(evdev.EV_KEY, evdev.BTN_GAMEPAD), (evdev.EV_ABS, 0), (evdev.EV_ABS, 1)]
        for control, code in zip(self.controls, codes, strict=True):
            control.event_type, control.event_code = code
            control.value = 0

    def get_controls(self):
        return self.controls

    def get_guid(self):
        return "1" * 32

    def open(self, window=None, exclusive=False):
        self.descriptor = os.open(os.environ["GAMEPAD"], os.O_RDONLY)
        pyglet.app.platform_event_loop.select_devices.add(self)

    def fileno(self):
        return self.descriptor

    def select(self):
        for line in os.read(self.descriptor, 999).decode().splitlines():
            if line == "connect":
                managers[0].post_event("on_connect", evdev._create_controller(Gamepad()))
            else:
                position, value = map(int, line.split())
                self.controls[position].value = value


managers = []
pyglet.input.controller.add_mappings_from_string(f"{'1' * 32},Gamepad,a:b0,leftx:a0,lefty:a1,")
evdev.get_devices = lambda display=None: [Gamepad()] if "GAMEPAD" in os.environ else []
evdev.EvdevControllerManager._get_device_names = staticmethod(set)
evdev.EvdevControllerManager.select = lambda self: None
