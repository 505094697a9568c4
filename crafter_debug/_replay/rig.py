"""Puts a deck between a game and the world."""

from __future__ import annotations

import builtins
import errno
import itertools
import platform
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from .._host.station import Station
from .._tape.reader import TapeReader
from .._tape.records import Effect, Original, Record, Start
from . import turnstile
from .deck import Deck
from .files import watch
from .files.listings import Listings
from .files.originals import Originals
from .files.overlay import Overlay
from .files.places import Anchors, unwatched
from .files.redirect import Redirect
from .program_files import ProgramFiles
from .reel import Reel

_MOST_EFFECTS = 20


class Script(NamedTuple):
    """A tape to follow."""

    tape: TapeReader
    #: Where the game's changes to the disk go.
    scratch: Path
    allows_effects: bool
    #: What comes after the file's last record.
    tail: Iterable[Record] = ()


class Rig:
    def __init__(self, station: Station, folder: Path, start: Start, script: Script | None) -> None:
        """`folder` is the program's. With a `script`, the seeds are the tape's, not `start`'s."""
        core, driver = station.core, station.driver
        self._core = core
        self.files = ProgramFiles(folder)
        self.effects: list[Effect] = []
        self.has_changed_files = False
        self._refuses_effects = script is not None and not script.allows_effects
        self._anchors = Anchors(folder)
        self._overlay: Overlay | None = None
        followed = None
        if script is not None:
            survey = script.tape.survey()
            followed = Reel(itertools.chain(script.tape, script.tail)), survey
            start.seed, start.hash_seed = survey.start.seed, survey.start.hash_seed
        self.start = start
        self.deck = core.tape = driver.tape = deck = Deck(core, driver, self.files, followed)
        deck.writer.add(start)
        driver.on_attach = deck.attach
        turnstile.install(core, driver, deck)
        self._originals = Originals(self._anchors, deck.writer.add, self._warn)
        if script is not None and deck.script is not None:
            deck.same_arguments = deck.script.start.args == start.args
            self._contain(script, deck.script.originals)
            for effect in deck.script.effects:
                self._keep(effect)
        patches = driver.patches
        self.files.watch(patches, from_source=script is not None)
        watch.watch(patches, self._on_change, self._on_effect)
        if self._overlay is not None:
            Redirect(self._overlay, patches)
        Listings(deck, patches, self._anchors, self.files.is_own, self._overlay)
        patches.wrap(builtins, "input", self._input)

    def _contain(self, script: Script, originals: int) -> None:
        self._overlay = Overlay(script.scratch)
        kept = (record for record in script.tape if type(record) is Original)
        for original in itertools.islice(kept, originals):
            self.deck.writer.add(original)
            with unwatched():
                self._overlay.restore(self._anchors.join(original.anchor, original.parts), original)

    def edited(self) -> list[str]:
        return [self.start.program if name == "__main__" else name for name in self.deck.edited]

    def explain(self) -> str:
        """The sentences for a divergence: what differed, and the likely cause."""
        deck = self.deck
        assert deck.divergence is not None and deck.script is not None
        then, causes = deck.script.start, []
        if deck.edited:
            causes.append(f"Edited since: {', '.join(self.edited())}.")
        if not deck.same_arguments:
            causes.append(f"The tape was recorded with the arguments {then.args}.")
        if (then.python, deck.script.engine) != (self.start.python, deck.engine):
            causes.append(f"The tape was recorded with {deck.script.engine}, Python {then.python}.")
        cause = " ".join(causes) or (
            "The code is the same, so a data file has changed, or the game draws on something that "
            "is not on the tape, such as os.urandom, a thread or the order of a set of objects."
        )
        tick, what = deck.divergence
        return f"The run first differs from the tape at tick {tick}: {what}. {cause}"

    def _warn(self, message: str) -> None:
        self._core.timeline.add("tape", message, "warning")

    def _input(self, real: Any, prompt: object = "") -> str:
        return str(self.deck.read("input", lambda: real(prompt)))

    def _on_change(self, path: Path, **how: bool) -> None:
        if self._overlay is None:
            self.has_changed_files = True
            if self.deck.given_up is None:
                self._originals.keep(path, **how)
        elif self._overlay.as_seen(path) == path:
            message = "crafter-debug cannot lead this write into the replay's overlay; use open()"
            raise PermissionError(errno.EACCES, message, str(path))

    def _on_effect(self, what: str) -> None:
        if self._refuses_effects:
            raise PermissionError(
                errno.EACCES,
                f"The game {what}, or tried to, while crafter-debug ran it again. That cannot be "
                "contained. If it is harmless, add --allow-side-effects",
            )
        if len(self.effects) < _MOST_EFFECTS and all(what != x.what for x in self.effects):
            self._keep(Effect(self._core.gate.tick, what))
            if not self.deck.has_ended and self._overlay is None:
                self._warn(f"The game {what}. Running it again needs --allow-side-effects.")

    def _keep(self, effect: Effect) -> None:
        self.effects.append(effect)
        self.deck.writer.add(effect)


def start_of(program: str, args: list[str], seed: int, hash_seed: int) -> Start:
    return Start(
        str(seed), hash_seed, f"{platform.python_version()} on {sys.platform}", program, args
    )
