"""Makes a game's random numbers the same on every run."""

from __future__ import annotations

import random
import secrets
import sys
from collections.abc import Callable
from typing import Any

from ..._platform.code_origin import is_called_by_game
from ..._platform.patches import Patches


def seed_everything(seed: int, patches: Patches, is_evaluating: Callable[[], bool]) -> None:
    """Seeds the shared generators, and those that the game makes without a seed.

    One that a client's expression makes, while `is_evaluating`, must not use up a game's seed.
    """
    random.seed(seed)
    seeds = random.Random(f"seeds {seed}")

    def next_seed(bits: int) -> int:
        return secrets.randbits(bits) if is_evaluating() else seeds.getrandbits(bits)

    def seed_generator(
        original: Callable[..., None], self: Any, a: Any = None, *more: Any, **named: Any
    ) -> None:
        # Not for `tempfile`, say, whose names must differ from run to run.
        if a is None and is_called_by_game(sys._getframe(), through=random):
            a = next_seed(64)
        original(self, a, *more, **named)

    def patch_numpy(module: Any) -> None:
        module.seed(seed % 2**32)
        patches.set(module.bit_generator, "randbits", next_seed)  # its source of entropy

    patches.wrap(random.Random, "seed", seed_generator)
    patches.set(random, "seed", random.seed.__self__.seed)  # type: ignore[attr-defined]
    patches.after_import("numpy.random", patch_numpy)
