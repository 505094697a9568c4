"""What the debugger knows of raylib without importing it."""

from __future__ import annotations

from typing import Any

from ..base import EngineCode, EngineSpec, FileUse, InputReader, ReplaySpec


def _input_reader(plan: Any) -> InputReader:
    from .taped_input import RaylibInputReader

    return RaylibInputReader(plan)


def _load() -> EngineCode:
    from .adapter import adapter_for

    return EngineCode(adapter_for)


# The functions that make or list folders are in `files.py`, and so is `TakeScreenshot`.
_FILE_FUNCTIONS: dict[tuple[FileUse | None, ...], str] = {
    ("read",): (
        "LoadFileData LoadFileText FileTextFindIndex LoadAutomationEventList LoadImage "
        "LoadImageRaw LoadImageAnim LoadTexture LoadFont LoadFontEx LoadModel LoadMaterials "
        "LoadModelAnimations LoadWave LoadSound LoadMusicStream GuiLoadStyle GuiLoadIcons"
    ),
    ("read", "read"): "LoadShader",
    ("look",): (
        "FileExists DirectoryExists IsPathFile IsPathDirectory GetFileLength GetFileModTime "
        "ChangeDirectory"
    ),
    ("write",): "SaveFileData SaveFileText FileTextReplace",
    (None, "write"): (
        "ExportImage ExportImageAsCode ExportFontAsCode ExportMesh ExportMeshAsCode ExportWave "
        "ExportWaveAsCode ExportAutomationEventList"
    ),
    (None, None, "write"): "ExportDataAsCode",
    ("read", "write"): "FileCopy",
    ("move", "write"): "FileMove",
    ("move", "move"): "FileRename",
    ("move",): "FileRemove",
}

RAYLIB = EngineSpec(
    package="raylib",
    names=("raylib",),
    load=_load,
    built_on_it=("pyray",),
    c_handles=frozenset({"Texture", "RenderTexture"}),
    replay=ReplaySpec(
        input_reader=_input_reader,
        c_file_functions={
            "raylib": {x: uses for uses, names in _FILE_FUNCTIONS.items() for x in names.split()}
        },
    ),
)
