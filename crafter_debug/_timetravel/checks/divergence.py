"""Describes the game at a sync point, and says how that differs from a tape's description."""

from __future__ import annotations

from ..._engines.base import Recording
from ..program_files import ProgramFiles
from ..tape.records import Check
from . import version_1
from .variables import Constants, Variables

_MOST_NAMED = 4


class DivergenceDetector:
    """Makes one run's checks, and compares each with the check on a tape."""

    def __init__(self, engine: Recording, files: ProgramFiles, version: int) -> None:
        self.engine = engine
        kind = version_1.Version1Variables if version == 1 else Variables
        self.variables = kind(files, engine.is_constant)
        self._state_tick = self._picture_tick = -1

    def check(self, tick: int, rng_digest: int, *, may_see_picture: bool) -> Check | None:
        """Checks once a tick, though a loop that gates itself has several sync points in one."""
        check = Check()
        if may_see_picture and self._picture_tick != tick:
            self._picture_tick, check.picture = tick, self.engine.fingerprint(tick)
        if self._state_tick != tick:
            self._state_tick, check.rng_digest = tick, rng_digest
            self.variables.note_changes(check)
        return None if check.picture is None and check.rng_digest is None else check

    def check_at_end(self, rng_digest: int) -> Check:
        """For the last tick, which ends with the program and not with a picture."""
        self.variables.note_changes(check := Check(rng_digest=rng_digest))
        return check

    def describe_unequal_constants(self) -> str | None:
        if not (found := [*self.variables.unequal_constants.values()]):
            return None
        more = f"; and {len(found) - _MOST_NAMED} more" * (len(found) > _MOST_NAMED)
        return (
            "Variables that have never changed were taken for constants, and these are not as on "
            f"the tape: {'; '.join(found[:_MOST_NAMED])}{more}."
        )

    def difference(
        self, ours: Check | None, taped: Check | None, constants: Constants
    ) -> str | None:
        """Call it at each sync point, after `check`. Variables come first: they say the most."""
        ours, taped = ours or Check(), taped or Check()
        found = self.variables.differences(ours, taped, constants)
        if len(found) > _MOST_NAMED:
            named = _MOST_NAMED - 1
            found[named:] = [f"{len(found) - named} more variables differ"]
        if ours.rng_digest is not None and taped.rng_digest is not None:
            found += ["`random` is in another state"] * (ours.rng_digest != taped.rng_digest)
        if ours.picture and taped.picture and ours.picture[0] == taped.picture[0]:
            found += ["the picture differs"] * (ours.picture[1] != taped.picture[1])
        return "; ".join(found) or None
