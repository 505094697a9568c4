"""Key names as people write them, turned into the names that every engine adapter knows."""

from __future__ import annotations

import re
import string

from .._protocol.errors import unknown

# A US layout: each key's name, what it types, and what it types with shift.
_SYMBOL_KEYS = {
    "space": "  ",
    "backquote": "`~",
    "minus": "-_",
    "equals": "=+",
    "leftbracket": "[{",
    "rightbracket": "]}",
    "backslash": "\\|",
    "semicolon": ";:",
    "quote": "'\"",
    "comma": ",<",
    "period": ".>",
    "slash": "/?",
}
_TEXTS = {letter: letter + letter.upper() for letter in string.ascii_lowercase}
_TEXTS |= {digit: digit + sign for digit, sign in zip("1234567890", "!@#$%^&*()", strict=True)}
_TEXTS |= _SYMBOL_KEYS

MODIFIERS = {side + name: name for name in ("shift", "ctrl", "alt", "gui") for side in "lr"}
KEYS = (
    *_TEXTS,
    *MODIFIERS,
    *("up", "down", "left", "right", "return", "escape", "tab", "backspace", "delete", "insert"),
    *("home", "end", "pageup", "pagedown", "capslock", "pause", "printscreen", "menu"),
    *(f"f{n}" for n in range(1, 16)),
    *(f"kp{n}" for n in range(10)),
    *(f"kp_{name}" for name in ("enter", "plus", "minus", "multiply", "divide", "period")),
)

_SYNONYMS = {
    "return": "enter ret",
    "escape": "esc",
    "space": "spacebar",
    "delete": "del",
    "insert": "ins",
    "pageup": "pgup",
    "pagedown": "pgdn pgdown",
    "equals": "equal",
    "period": "dot",
    "quote": "apostrophe",
    "backquote": "grave backtick",
    "leftbracket": "bracketleft",
    "rightbracket": "bracketright",
    "lshift": "shift leftshift",
    "rshift": "rightshift",
    "lctrl": "ctrl control leftctrl leftcontrol",
    "rctrl": "rightctrl rightcontrol",
    "lalt": "alt option leftalt",
    "ralt": "rightalt altgr",
    "lgui": "cmd command meta super win windows lmeta lsuper",
    **{way: f"arrow{way} {way}arrow" for way in ("up", "down", "left", "right")},
    **{f"kp{n}": f"num{n} numpad{n}" for n in range(10)},
}
_BY_SPELLING = {key.replace("_", ""): key for key in KEYS}
_BY_SPELLING |= {word: key for key, words in _SYNONYMS.items() for word in words.split()}
_BY_SPELLING |= dict(zip("↑↓←→", ("up", "down", "left", "right"), strict=True))

_BY_CHARACTER = {text[1]: ["lshift", key] for key, text in _TEXTS.items()}
_BY_CHARACTER |= {text[0]: [key] for key, text in _TEXTS.items()}
_BY_CHARACTER |= {"\n": ["return"], "\t": ["tab"], "\b": ["backspace"]}


def keys_of(chord: str) -> list[str]:
    """The keys of `ctrl+s`, `LEFT` or `left,space`, modifiers first. Raises `not_found`."""
    names = re.split(r"(?<=[^+,])[+,](?=.)", chord.strip() or chord)
    keys = [key for name in names for key in _keys_named(name.strip() or name)]
    return sorted(dict.fromkeys(keys), key=lambda key: key not in MODIFIERS)


def _keys_named(name: str) -> list[str]:
    bare = re.sub(r"(?i)^(\w+\.)*(K_|KEY_)?(?=.)", "", name).lower()
    if key := _BY_SPELLING.get(re.sub(r"[-_\s]", "", bare)):
        return [key]
    if keys := _BY_CHARACTER.get("+" if bare == "plus" else name):
        return keys
    advice = "Keys have names such as a, 1, space, enter, left, f5 and ctrl+s; text goes to `type`."
    raise unknown("key", name, _BY_SPELLING, advice)


def keys_to_type(character: str) -> list[str]:
    """A character that no key types stands for a key of its own, as on another layout."""
    return _BY_CHARACTER.get(character, [character])


def text_of(key: str, modifiers: set[str]) -> str:
    """What pressing `key` types."""
    if modifiers - {"shift"}:
        return ""
    if key in _TEXTS:
        return _TEXTS[key]["shift" in modifiers]
    return "" if key in KEYS else key
