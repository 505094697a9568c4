"""Plain data, and the `"$"` escape that carries it whole through msgpack and JSON.

Plain data is None, bool, int, float, str, bytes, list and dict. Each format loses some of it:
msgpack huge integers and lone surrogates, JSON also bytes, NaN and integer keys. Those travel
as maps with the key `"$"`, and so does a user's map that has such a key itself.
"""

from __future__ import annotations

import binascii
import enum
import math
from typing import Any

from .errors import DebugError
from .limits import MAX_NESTING, MAX_REQUEST_VALUES

_MSGPACK_INTS = range(-(2**63), 2**64)
_JAVASCRIPT_INTS = range(-(2**53) + 1, 2**53)
_DECIMAL_BITS = 2_000  # Python refuses to print much longer integers in base 10.
_SEQUENCES = (list, tuple, set, frozenset)
_SAME_IN_JSON = frozenset({type(None), bool})
_SAME_ON_THE_WIRE = _SAME_IN_JSON | {float, bytes}
_LEAVES = frozenset({type(None), bool, int, float, str, bytes})


class Escape(dict[str, Any]):
    """A `"$"` map that stands for what plain data cannot hold: an object, a cycle, a cut."""


def escape(kind: str, /, **parts: Any) -> Escape:
    return Escape({"$": kind, **parts})


def to_wire(value: Any) -> Any:
    """`value` in a form that msgpack carries unchanged."""
    return _encode(value, False)


def to_json(value: Any) -> Any:
    """`value` in a form that strict JSON and a JavaScript reader carry unchanged."""
    return _encode(value, True)


def _encode(value: Any, json: bool) -> Any:
    kind = type(value)
    if kind is str:
        if value.isascii() or _is_unicode(value):
            return value
        return {"$": "str", "escaped": value.encode("unicode_escape").decode("ascii")}
    if kind is int:
        if value in (_JAVASCRIPT_INTS if json else _MSGPACK_INTS):
            return value
        return {"$": "int", "value": int_text(value)}
    if value is None or kind is bool:
        return value
    if kind is float:
        if json and not math.isfinite(value):
            name = "NaN" if value != value else "Infinity" if value > 0 else "-Infinity"
            return {"$": "float", "value": name}
        return value
    if isinstance(value, dict):
        encoded, unchanged = dict(value), _SAME_IN_JSON if json else _SAME_ON_THE_WIRE
        for key, item in encoded.items():
            is_plain = type(key) is str and key != "$" and (key.isascii() or _is_unicode(key))
            if not is_plain and kind is not Escape:
                break
            # Most items need no change, and a call for each would be most of a reply's cost.
            if (held := type(item)) in unchanged or (held is str and item.isascii()):
                continue
            if held is not int or item.bit_length() >= 53:
                encoded[key] = _encode(item, json)
        else:
            return encoded
        return {"$": "map", "items": [_encode(pair, json) for pair in value.items()]}
    if isinstance(value, _SEQUENCES):
        return [_encode(item, json) for item in value]
    if kind is bytes:
        if json:
            return {"$": "bytes", "base64": binascii.b2a_base64(value, newline=False).decode()}
        return value
    return _encode(_as_plain(value), json)


def _as_plain(value: Any) -> Any:
    """An argument that a Python client passed, in the form in which a host would show it."""
    if isinstance(value, enum.Enum):
        return value.name
    for fields in ("__dataclass_fields__", "__struct_fields__"):
        if hasattr(type(value), fields):
            return {name: getattr(value, name) for name in getattr(value, fields)}
    if hasattr(value, "__fspath__"):
        return value.__fspath__()
    if hasattr(value, "tolist"):
        return value.tolist()
    if isinstance(value, bytes | bytearray):
        return bytes(value)
    for base in (int, float, str):
        if isinstance(value, base):
            return base(value)
    if hasattr(value, "keys"):
        return dict(value)
    if hasattr(value, "__len__") and hasattr(value, "__getitem__"):
        return list(value)
    raise DebugError(
        "bad_request",
        f"A {type(value).__name__} cannot be sent. Pass numbers, text, bytes, lists or maps.",
    )


def int_text(value: int) -> str:
    return str(value) if value.bit_length() <= _DECIMAL_BITS else hex(value)


def _is_unicode(text: str) -> bool:
    if not text.isascii():
        try:
            text.encode()
        except UnicodeEncodeError:
            return False
    return True


def from_wire(value: Any) -> Any:
    """Undo `to_wire` or `to_json` on what a host sent."""
    return _Decoder(math.inf, math.inf).decode(value, 0)


def from_request(value: Any) -> Any:
    """Undo `to_wire` or `to_json` on what a client sent, within a request's limits."""
    return _RequestDecoder(MAX_NESTING, MAX_REQUEST_VALUES).decode(value, 0)


class _Decoder:
    """Turns wire data back into values, within limits on their depth and number."""

    def __init__(self, max_depth: float, max_values: float) -> None:
        self._max_depth = max_depth
        self._values_left = max_values

    def decode(self, value: Any, depth: int) -> Any:
        kind = type(value)
        if kind in _LEAVES:
            return value
        if not isinstance(value, dict) and kind is not list and kind is not tuple:
            raise DebugError(
                "bad_request", f"A {kind.__name__} is not plain data. Send lists and maps."
            )
        self._values_left -= len(value)
        if depth > self._max_depth:
            raise too_deep()
        if self._values_left < 0:
            raise too_many_values()
        if not isinstance(value, dict):
            return [x if type(x) in _LEAVES else self.decode(x, depth + 1) for x in value]
        parts = dict(value)
        for key, item in value.items():
            if type(item) not in _LEAVES:
                parts[key] = self.decode(item, depth + 1)
        return self.unescape(parts) if "$" in parts else parts

    def unescape(self, parts: dict[str, Any]) -> Any:
        return _unescape(parts)


class _RequestDecoder(_Decoder):
    """A decoder for a request, which refuses the escapes that only describe a value."""

    def unescape(self, parts: dict[str, Any]) -> Any:
        if type(value := _unescape(parts)) is not Escape:
            return value
        if parts["$"] in ("object", "cycle", "cut", "error", "map"):
            message = f"This {parts['$']!r} escape describes a value, and cannot be made into one."
            raise DebugError("bad_request", f"{message} Send plain data, or use `exec`.")
        return parts


def too_deep() -> DebugError:
    return DebugError(
        "bad_request", f"The request nests deeper than {MAX_NESTING} levels. Flatten it."
    )


def too_many_values() -> DebugError:
    return DebugError(
        "too_large",
        f"The request holds more than {MAX_REQUEST_VALUES:,} values. Split it, or send bytes.",
    )


def _unescape(parts: dict[str, Any]) -> Any:
    try:
        match parts["$"]:
            case "int":
                return int(parts["value"], 0)
            case "float":
                return float(parts["value"])
            case "str":
                return parts["escaped"].encode("ascii").decode("unicode_escape")
            case "bytes":
                return binascii.a2b_base64(parts["base64"], strict_mode=True)
            case "map":
                return map_of(parts["items"])
    except (AttributeError, KeyError, OverflowError, TypeError, ValueError) as error:
        raise DebugError(
            "bad_request",
            f"The {parts['$']!r} escape is malformed ({error!r:.80}). "
            'Send a map that has its own "$" key as {"$": "map", "items": [[key, value], ...]}.',
        ) from None
    return Escape(parts)


def map_of(pairs: list[list[Any]]) -> dict[Any, Any]:
    """A dict of `pairs`; or the `map` escape, where a dict would refuse or merge their keys."""
    try:
        result = {_hashable(key): value for key, value in pairs}
        if len(result) == len(pairs):
            return result
    except TypeError:
        if type(pairs) is not list:
            raise
    return escape("map", items=pairs)


def _hashable(key: Any) -> Any:
    return tuple(map(_hashable, key)) if type(key) is list else key
