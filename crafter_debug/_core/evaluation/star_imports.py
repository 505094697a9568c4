"""Finds the copies of a constant that `from settings import *` has made."""

from __future__ import annotations

import linecache
import os
import re
import sys
from typing import Any

from ..._platform.code_origin import main_script


def bindings_of(name: str, home: dict[str, Any]) -> list[dict[str, Any]]:
    """The globals of `home`, and of each of the game's modules that has the same `name` by import.

    Setting only one would leave the rest of the game on the old value.
    """
    file = main_script.file() or home.get("__file__")
    if not name.isupper() or name not in home or type(file) is not str:
        return [home]
    folders = tuple({os.path.dirname(x) + os.sep for x in (file, home.get("__file__") or file)})  # noqa: PTH120
    alike = {
        id(namespace): namespace
        for module in list(sys.modules.values())
        if type(module) is type(sys)
        and (namespace := vars(module)).get(name, bindings_of) is home[name]
        and str(namespace.get("__file__")).startswith(folders)
    }
    assigns = re.compile(rf"(\w+\s*[,=]\s*)*{name}\s*(:.*|(,\s*\w+\s*)*)=")
    sources = [
        namespace
        for namespace in alike.values()
        if any(map(assigns.match, linecache.getlines(namespace["__file__"])))
    ]
    # Two modules that each say `SPEED = 5` share the object, but not the constant.
    return list((alike | {id(home): home}).values()) if len(sources) == 1 else [home]
