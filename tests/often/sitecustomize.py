"""On a game's PYTHONPATH, this makes it take a checkpoint on every fifth tick, and on no other.

A small game would otherwise need thousands of ticks to earn a second one.
"""

import sys
import time

if "crafter_debug._run.child" in sys.orig_argv:
    from crafter_debug._timetravel.checkpoints import obstacles
    from crafter_debug._timetravel.checkpoints.taker import Taker

    def at_tick(self):
        self._table.work = self._core.gate.tick / 10
        if self._spares is None and self._core.gate.tick % 5 == 0:
            while obstacles.is_importing_elsewhere():
                time.sleep(0.001)
            self._try(is_visit=False)

    Taker._at_tick = at_tick
