"""What a tape holds of a reload: for each module, its text before and after."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import msgspec

#: As `TapeSummary.mutations` has them.
TapedMutations = Iterable[tuple[int, str, dict[str, Any]]]


class Revision(msgspec.Struct, frozen=True):
    """One module's part in a reload. The texts are the file's bytes."""

    before: bytes
    after: bytes
    #: False if some of the edit was refused, so that the game does not run all of `after`.
    is_complete: bool


def as_params(revisions: Mapping[str, Revision]) -> dict[str, Any]:
    return {"modules": {name: msgspec.structs.asdict(x) for name, x in revisions.items()}}


def revisions_in(params: dict[str, Any]) -> dict[str, Revision]:
    """By module. Malformed parameters hold none, so they are neither shown nor played."""
    try:
        return msgspec.convert(params.get("modules"), dict[str, Revision])
    except msgspec.ValidationError:
        return {}


def by_module(mutations: TapedMutations) -> dict[str, list[Revision]]:
    found: dict[str, list[Revision]] = {}
    for _, op, params in mutations:
        for module, revision in revisions_in(params).items() if op == "reload" else ():
            found.setdefault(module, []).append(revision)
    return found


def is_same_text(one: bytes, other: bytes) -> bool:
    return one == other or one.replace(b"\r\n", b"\n") == other.replace(b"\r\n", b"\n")


def leads_to(first: bytes, revisions: list[Revision], last: bytes) -> bool:
    """Whether a module that is loaded as `first` takes each revision, and then runs as `last`."""
    texts = [first, *(revision.after for revision in revisions)]
    return all(map(is_same_text, texts, [*(revision.before for revision in revisions), last])) and (
        not revisions or revisions[-1].is_complete
    )
