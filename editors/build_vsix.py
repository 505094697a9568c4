"""Packs the VS Code extension as a .vsix, with nothing but Python.

Usage: python editors/build_vsix.py [FOLDER]. It prints the file's path. The folder is dist/ unless
one is given.
"""

from __future__ import annotations

import json
import sys
import zipfile
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

ROOT = Path(__file__).resolve().parent.parent
SOURCE = ROOT / "editors/vscode"

_CODE = "Microsoft.VisualStudio.Code"
_PACKAGE, _LICENSE = "extension/package.json", "extension/LICENSE.txt"
_CONTENT_TYPES = {
    ".js": "application/javascript",
    ".json": "application/json",
    ".txt": "text/plain",
    ".vsixmanifest": "text/xml",
}


def build(folder: Path) -> Path:
    package = json.loads((SOURCE / "package.json").read_bytes())
    main = Path(package["main"]).as_posix()
    parts = {
        "extension.vsixmanifest": _as_xml(_manifest(package)),
        "[Content_Types].xml": _as_xml(_content_types()),
        _PACKAGE: (SOURCE / "package.json").read_bytes(),
        f"extension/{main}": (SOURCE / main).read_bytes(),
        _LICENSE: (ROOT / "LICENSE").read_bytes(),
    }
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"{package['name']}.vsix"
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in parts.items():
            entry = zipfile.ZipInfo(name)  # With no date, so that each build is the same.
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return path


def _manifest(package: dict[str, Any]) -> Element:
    schema = "http://schemas.microsoft.com/developer/vsx-schema/2011"
    root = Element("PackageManifest", Version="2.0.0", xmlns=schema)
    metadata = SubElement(root, "Metadata")
    identity = {"Id": "name", "Version": "version", "Publisher": "publisher"}
    SubElement(metadata, "Identity", {k: package[v] for k, v in identity.items()}, Language="en-US")
    SubElement(metadata, "DisplayName").text = package["displayName"]
    SubElement(metadata, "Description").text = package["description"]
    SubElement(metadata, "Categories").text = ",".join(package["categories"])
    properties = SubElement(metadata, "Properties")
    for name, value in (
        ("Engine", package["engines"]["vscode"]),
        ("ExtensionKind", "workspace"),
        ("ExecutesCode", "true"),
    ):
        SubElement(properties, "Property", Id=f"{_CODE}.{name}", Value=value)
    SubElement(metadata, "License").text = _LICENSE
    SubElement(SubElement(root, "Installation"), "InstallationTarget", Id=_CODE)
    SubElement(root, "Dependencies")
    assets = SubElement(root, "Assets")
    for kind, path in (
        (f"{_CODE}.Manifest", _PACKAGE),
        ("Microsoft.VisualStudio.Services.Content.License", _LICENSE),
    ):
        SubElement(assets, "Asset", Type=kind, Path=path, Addressable="true")
    return root


def _content_types() -> Element:
    root = Element("Types", xmlns="http://schemas.openxmlformats.org/package/2006/content-types")
    for suffix, kind in _CONTENT_TYPES.items():
        SubElement(root, "Default", Extension=suffix, ContentType=kind)
    return root


def _as_xml(root: Element) -> bytes:
    return bytes(tostring(root, encoding="utf-8", xml_declaration=True))


if __name__ == "__main__":
    print(build(Path(sys.argv[1]) if sys.argv[1:] else ROOT / "dist"))
