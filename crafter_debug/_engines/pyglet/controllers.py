"""Passes pyglet's joysticks, controllers and other input devices through a tape.

A device is a list of *controls*, which are its buttons and axes. The tape describes each device
that the game is handed, and holds each value that a control takes. pyglet works out the rest from
those. A replay uses the real device if it is there, so that the game can go on with it, and
otherwise a stand-in.
"""

from __future__ import annotations

import contextlib
import functools
import importlib
import weakref
from collections.abc import Callable
from typing import Any

from ..._core.loop.tape_hooks import MISSING, Tape
from ..base import Loop
from .events import DEVICE, Event, EventQueue, Intent
from .numbering import Numbering

_LISTS = ("get_devices", "get_joysticks", "get_controllers")
_CONTROLS = ("Button", "AbsoluteAxis", "RelativeAxis", "Control")  # the base class last
_VALUE = "value"
_FIELDS = ("name", "raw_name", "inverted", "min", "max")
_DEVICE_FIELDS = ("name", "manufacturer", "id_product", "id_vendor")
_RUMBLES = ("rumble_play_weak", "rumble_play_strong")


class Controllers:
    """The `Source` for input devices, and for the managers that tell when one comes or goes."""

    def __init__(self, loop: Loop, tape: Tape, events: EventQueue, module: Any) -> None:
        """`module` is `pyglet.input`."""
        self._loop = loop
        self._tape = tape
        self._events = events
        self._input = module
        self._devices, self._handed, self._managers = Numbering(), Numbering(), Numbering()
        # By control: its device's number and its position there, and its last real value.
        self._places: weakref.WeakKeyDictionary[Any, tuple[int, int]] = weakref.WeakKeyDictionary()
        self._real: weakref.WeakKeyDictionary[Any, Any] = weakref.WeakKeyDictionary()
        self._setters: dict[type, Callable[[Any, Any], None]] = {}
        self._described: dict[int, Any] = {}  # keeps them alive until their events are delivered
        self._stand_in_class = _stand_in_class(module)
        events.sources[DEVICE] = self
        patches, manager = loop.patches, module.ControllerManager
        for name in _LISTS:
            patches.wrap(module, name, functools.partial(self._list, name))
        for each in (getattr(module, name) for name in _CONTROLS):
            if (value := vars(each).get(_VALUE)) is not None:
                self._setters[each] = value.fset
                patches.set(each, _VALUE, value.setter(self._on_value))
        for each in module.Controller.__subclasses__():
            for name in _RUMBLES:
                patches.wrap(each, name, self._rumble)
        patches.wrap(module.base.TabletCanvas, "__init__", self._open_tablet)
        self._connected = manager.get_controllers
        patches.wrap(manager, "__init__", self._open_manager)
        patches.wrap(manager, "get_controllers", functools.partial(self._list, "connected"))
        patches.wrap(manager, "dispatch_event", self._on_managers_event)
        patches.on_undo(self._described.clear)
        patches.on_undo(self._stand_in_class.opened.clear)

    # Handing devices to the game

    def _list(self, name: str, find: Callable[..., list[Any]], *args: Any, **named: Any) -> Any:
        tape = self._tape
        if not tape.is_games():
            return find(*args, **named)
        taped = tape.take(f"input.{name}") if tape.replaying else MISSING
        if taped is MISSING:
            found = find(*args, **named)
            taped = [*map(self._describe, found)]
        else:
            real = self._find_real(functools.partial(find, *args, **named))
            found = [self._like(description, real) for description in taped]
        tape.note(f"input.{name}", taped)
        return found

    def _find_real(self, find: Callable[[], list[Any]]) -> list[Any]:
        """This machine may have no input devices at all, and pyglet then fails in many ways."""
        with contextlib.suppress(Exception):
            return [] if self._loop.headless else [*find()]
        return []

    def _describe(self, handed: Any) -> list[Any]:
        device = getattr(handed, "device", handed)
        numbers = self._handed.add(handed), self._adopt(device, None)
        return [*numbers, self._model(handed), [x._value for x in device.get_controls()]]

    def _model(self, handed: Any) -> dict[str, Any]:
        """All that two devices of one make have in common."""
        module, device = self._input, getattr(handed, "device", handed)
        model = {name: getattr(device, name, None) for name in _DEVICE_FIELDS}
        model["controls"] = [
            [next(name for name in _CONTROLS if isinstance(control, getattr(module, name)))]
            + [getattr(control, name, None) for name in _FIELDS]
            for control in device.get_controls()
        ]
        model["class"] = "Joystick" if isinstance(handed, module.Joystick) else "Device"
        if isinstance(handed, module.Controller):
            is_xinput = type(handed).__name__ == "XInputController"  # It needs no mapping.
            model["class"] = type(handed).__name__ if is_xinput else "Controller"
            model["mapping"] = [[name, _plain(x)] for name, x in handed._mapping.items()]
        return model

    def _adopt(self, device: Any, number: int | None) -> int:
        number = self._devices.add(device, number)
        for position, control in enumerate(device.get_controls()):
            self._places[control] = number, position
            self._real.setdefault(control, control._value)
        return number

    def _like(self, description: list[Any], real: list[Any]) -> Any:
        """The object that a tape describes. If it is one of `real`, it is taken from there."""
        number, device_number, model, values = description
        if (handed := self._handed.get(number)) is not None:
            return handed
        unused = (x for x in real if self._handed.number_of(x) is None)
        if (handed := next((x for x in unused if self._model(x) == model), None)) is None:
            device = self._devices.get(device_number) or self._stand_in_class(model, values)
            handed = self._stand_in(model, device)
        self._handed.add(handed, number)
        self._adopt(device := getattr(handed, "device", handed), device_number)
        for control, value in zip(device.get_controls(), values, strict=True):
            control._value = value
        return handed

    def _stand_in(self, model: dict[str, Any], device: Any) -> Any:
        module, kind = self._input, model["class"]
        if kind in ("Device", "Joystick"):
            return module.Joystick(device) if kind == "Joystick" else device
        mapping = {name: _relation(*x) if type(x) is list else x for name, x in model["mapping"]}
        if kind == "Controller":
            return module.Controller(device, mapping)
        xinput = importlib.import_module("pyglet.input.win32.xinput").XInputController
        controller = xinput(device, mapping)
        controller.__class__ = module.Controller  # Its motors are not there.
        return controller

    def _open_tablet(self, init: Callable[..., None], /, *args: Any, **named: Any) -> None:
        self._tape.abort("the game has opened a drawing tablet, whose input a tape cannot hold")
        init(*args, **named)

    def _rumble(self, rumble: Callable[..., None], /, *args: Any, **named: Any) -> None:
        if not self._tape.fast_forwarding:
            rumble(*args, **named)

    # Their events

    def _on_value(self, control: Any, value: Any) -> None:
        if (place := self._places.get(control)) is None:
            self._assign(control, value)
        elif value != self._real[control] or isinstance(control, self._input.RelativeAxis):
            self._real[control] = value
            self._events.add(Event(DEVICE, place[0], _VALUE, (place[1], value)))

    def _assign(self, control: Any, value: Any) -> None:
        next(filter(None, map(self._setters.get, type(control).__mro__)))(control, value)

    def _open_manager(self, init: Any, manager: Any, /, *args: Any, **named: Any) -> None:
        tape = self._tape
        had_opened = tape.is_games() and tape.replaying and tape.take("input.manager") is True
        with contextlib.suppress(OSError) if had_opened else contextlib.nullcontext():
            init(manager, *args, **named)
        if tape.is_games():
            self._managers.add(manager)
            tape.note("input.manager", True)

    def _on_managers_event(self, dispatch: Any, manager: Any, name: str, *args: Any) -> Any:
        number = self._managers.number_of(manager)
        if number is None or not self._events.is_gathering:
            return dispatch(manager, name, *args)
        if not self._tape.replaying:
            description = self._describe(args[0])
            self._described[description[0]] = args[0]
            self._events.add(Event(DEVICE, number, name, (description,)))
        return None

    # Source

    def gathering(self) -> contextlib.AbstractContextManager[None]:
        return contextlib.nullcontext()

    def _control_of(self, event: Event) -> Any:
        device = self._devices.get(event.number)
        return device and device.get_controls()[event.args[0]]

    def dispatch(self, event: Event) -> None:
        if event.name == _VALUE:
            if (control := self._control_of(event)) is not None:
                self._assign(control, event.args[1])
        elif (manager := self._managers.get(event.number)) is not None:
            [description] = event.args
            real = self._find_real(functools.partial(self._connected, manager))
            controller = self._like(description, real)
            self._described.pop(description[0], None)
            manager.dispatch_event(event.name, controller)

    def withhold(self, event: Event) -> Intent:
        is_button = isinstance(self._control_of(event), self._input.Button)
        return "play" if is_button and event.args[1] else None

    def catch_up(self, events: list[Event], *, has_left_tape: bool) -> list[Event]:
        """What the tape has pressed or tilted goes back to where the real control is."""
        late = []
        for control, (number, position) in [*self._places.items()] if has_left_tape else ():
            real = self._real[control]
            if isinstance(control, self._input.Button):
                real = 0  # If it is down, its press is among `events`, or was not meant for this.
            elif real is None and hasattr(control, "max"):
                real = 0 if "trigger" in str(control.name) else (control.min + control.max) / 2
            is_moved = control._value is not None and real != control._value
            if is_moved and not isinstance(control, self._input.RelativeAxis):
                late.append(Event(DEVICE, number, _VALUE, (position, real)))
        return late


def _plain(relation: Any) -> Any:
    """One entry of a controller's mapping, which is text or says where a button or an axis is."""
    if not hasattr(relation, "control_type"):
        return relation
    sign = relation.sign.name if hasattr(relation, "sign") else relation.inverted  # in pyglet 2.0
    return [relation.control_type, relation.index, sign]


def _relation(kind: str, index: int, sign: str | bool) -> Any:
    module = importlib.import_module("pyglet.input.controller")
    return module.Relation(kind, index, module.Sign[sign] if type(sign) is str else sign)


def _stand_in_class(module: Any) -> Any:
    class RecordedDevice(module.Device):  # type: ignore[misc]
        """A device that is on the tape, and not on this machine."""

        connected = True
        #: A game need not keep a device that it has opened.
        opened: set[Any] = set()  # noqa: RUF012

        def __init__(self, model: dict[str, Any], values: list[Any]) -> None:
            super().__init__(None, model["name"])
            for name in _DEVICE_FIELDS:
                setattr(self, name, model[name])
            self._guid = dict(model.get("mapping", ())).get("guid", "")
            self._controls = [
                _control(module, *fields, value=value)
                for fields, value in zip(model["controls"], values, strict=True)
            ]
            self.controls = {control.name: control for control in self._controls}

        def open(self, window: object = None, exclusive: bool = False) -> None:
            self._is_open = True
            self.opened.add(self)

        def close(self) -> None:
            self._is_open = False
            self.opened.discard(self)

        def get_controls(self) -> list[Any]:
            return self._controls

        def get_guid(self) -> str:
            return str(self._guid)

    return RecordedDevice


def _control(module: Any, kind: str, *fields: Any, value: Any) -> Any:
    cls: Any = getattr(module, kind if kind in _CONTROLS else "Control")
    control = cls.__new__(cls)
    known = zip(_FIELDS, fields, strict=True)
    vars(control).update({k: v for k, v in known if v is not None or "name" in k}, _value=value)
    return control
