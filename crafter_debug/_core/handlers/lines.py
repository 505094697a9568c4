"""Operations on the game's code: its frames, its lines, and steps through them."""

from __future__ import annotations

import functools
import linecache
import os
import re
from types import BuiltinFunctionType, MethodType
from typing import Any

from ..._platform import code_origin, stack_frames
from ..._protocol import operations as ops
from ..._protocol.errors import DebugError, shorten
from ..._values.shapes import Kind, shape_of
from ..core import LineDebuggerPort
from ..evaluation.name_resolver import NameResolver
from ..requests.request import Request
from .control import ControlParts, await_stop, holder_of
from .inspection import paging, row_maker


def step_line(
    parts: ControlParts, request: Request, params: ops.Next | ops.Into | ops.Out
) -> object:
    parts.line_debugger.step(params.op, holder_of(request, params.owned))
    return await_stop(parts, request, {}) if params.wait else {"paused": False, "stop": None}


def local_variables(
    names: NameResolver, debugger: LineDebuggerPort, request: Request, params: ops.Locals
) -> dict[str, Any]:
    traceback = names.traceback()
    lines = traceback or names.line_stack
    of_app = names.stack()
    described = {
        frame: stack_frames.describe(frame, lines.get(frame))
        | {
            "stack_frame": number,
            "lasting": not names.line_stack or debugger.is_lasting(frame),
        }
        for number, frame in enumerate(of_app + names.library_frames())
    }
    stack = [described[frame] for frame in of_app]
    variables: list[tuple[str, object]] = []
    module, hidden = "", set[str]()
    if described or params.stack_frame:
        with names.in_stack_frame(params.stack_frame):
            frame = names.frames()[0]
            variables = list((frame.f_globals if params.globals else frame.f_locals).items())
            names.note_locals_read(frame)
        module = f"__import__('sys').modules[{frame.f_globals.get('__name__')!r}]"
        if params.globals and frame.f_locals is not frame.f_globals:
            hidden = set(frame.f_locals)
        variables = [(name, value) for name, value in variables if _is_shown(name)]
        if params.globals or frame.f_locals is frame.f_globals:
            if params.data_only and (words := _words_in(frame.f_code.co_filename)):
                variables = [(name, value) for name, value in variables if name in words]
            variables.sort(key=lambda entry: shape_of(entry[1]).kind is Kind.NAMESPACE)
    elif launched := code_origin.main_script.launched_globals:  # Its launcher has the loop.
        variables = [(name, value) for name, value in launched.items() if _is_shown(name)]
        variables.sort(key=lambda entry: shape_of(entry[1]).kind is Kind.NAMESPACE)
    if params.data_only:
        variables = [(name, value) for name, value in variables if not _is_code(value)]
    row = row_maker(params)
    return {
        "stack": stack,
        "traceback": [described[frame] for frame in traceback if frame in described],
        "module": module,
        "children": [
            {"name": x, **row(f"{module}.{x}" if x in hidden else x, value)}
            for x, value in variables[params.offset :][: params.limit]
        ],
        **paging(params, len(variables)),
    }


def _is_shown(name: object) -> bool:
    return type(name) is str and name.isidentifier() and not name.startswith("__")


def _is_code(value: object) -> bool:
    is_bound = type(value) is BuiltinFunctionType or type(value) is MethodType
    return is_bound or shape_of(value).kind is Kind.NAMESPACE


@functools.lru_cache(maxsize=64)
def _words_in(file: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", "".join(linecache.getlines(file))))


def modules(request: Request, params: ops.Modules) -> list[dict[str, Any]]:
    found = [
        {"name": name, "file": file, "app": code_origin.is_apps_module(name, file)}
        for name, file in code_origin.loaded_files().items()
    ]
    return sorted(found, key=lambda module: (not module["app"], module["name"]))


def source(request: Request, params: ops.ReadSource) -> str:
    file, loaded = params.file, {*code_origin.loaded_files().values()}
    if len(alike := [x for x in loaded if x.endswith(os.sep + os.path.normpath(file))]) == 1:
        [file] = alike
    is_known = file in linecache.cache or file in loaded
    if not is_known or not (lines := linecache.getlines(file)):
        message = f"The game has no source for {shorten(params.file, 200)!r}."
        raise DebugError("not_found", f"{message} `modules` lists the files that it has loaded.")
    return "".join(lines)
