"""Verbs that bring back pictures."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

import click

from .._format.rendering import file_word
from .._protocol.limits import MAX_SCALE
from . import files
from .remote import Remote
from .verb import tick_options, verb

PICTURE_FILE = files.OutputFile(".png", folder_ok=True)


def save_picture(host: Remote, picture: dict[str, Any], path: Path) -> None:
    """In the reply, the file's path takes the place of its bytes."""
    if path.is_dir():
        path = files.unused(path, f"{file_word(host.instance.name)}-{picture['tick']}", ".png")
    else:
        path = _own(host, path)
    files.write(path, picture.pop("png"))
    picture["path"] = str(path)
    host.say(f"saved {path} ({picture['width']}x{picture['height']}, tick {picture['tick']})")


def _own(host: Remote, path: Path) -> Path:
    """Several hosts must not write one file."""
    mark = f"{file_word(host.instance.name)}-{host.instance.pid}"
    return path if host.alone else path.with_stem(f"{path.stem}-{mark}")


def save_film(
    host: Remote, film: list[dict[str, Any]], sheet: Path | None, gif: Path | None
) -> None:
    from .._format import motion

    span = f"ticks {film[0]['tick']} to {film[-1]['tick']}"
    if sheet:
        files.write(sheet := _own(host, sheet), motion.contact_sheet(film))
        host.say(f"saved {sheet} ({span})")
    if gif:
        files.write(gif := _own(host, gif), motion.animation(film))
        host.say(f"saved {gif} ({span})")
    for picture in film:
        del picture["png"]


def _region(ctx: click.Context, param: click.Parameter, text: str | None) -> list[int] | None:
    if text is None:
        return None
    parts = re.split(r"[\s,x]+", text.strip("()[] "))
    if len(parts) != 4 or not all(part.isdecimal() and len(part) < 10 for part in parts):
        raise click.BadParameter("Give X,Y,W,H in whole pixels, such as 0,0,320,180.")
    return [int(part) for part in parts]


@verb(
    "screenshot shot.png",
    "screenshot --region 0,0,160,90 --scale 4",
    "screenshot --tick -60",
    "screenshot --overlay enemies --overlay player.hitbox",
)
@click.argument("file", type=PICTURE_FILE, default=".")
@click.option(
    "--scale",
    type=click.FloatRange(0, MAX_SCALE, min_open=True),
    metavar="F",
    help="Resize it: 0.5 is half the size.",
)
@click.option(
    "--region",
    callback=_region,
    metavar="X,Y,W,H",
    help="Save only this part, in the game's pixels.",
)
@click.option(
    "--overlay", multiple=True, metavar="EXPR", help="Outline this in the picture. May be repeated."
)
@click.option("--no-overlay", is_flag=True, help="Leave out the outlines that `overlay` has set.")
@tick_options
def screenshot(
    host: Remote,
    file: Path,
    overlay: tuple[str, ...],
    no_overlay: bool,
    past: dict[str, Any],
    **framing: Any,
) -> None:
    """Save the game's picture as a PNG file.

    Without FILE, the file is named after the game and the tick.
    """
    framing["overlay"] = overlay if overlay or no_overlay else None
    save_picture(host, host.ask_showing_progress("screenshot", **framing, **past), file)
