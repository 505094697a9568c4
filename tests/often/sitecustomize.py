"""On a game's PYTHONPATH, this makes it take a checkpoint on every fifth tick, and on no other.

With `VISITS` in its environment, it also leaves those near a tick that is visited.

A small game would otherwise need thousands of ticks to earn a second one.
"""

import os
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
        elif "VISITS" in os.environ and self._core.gate.tick in self._visits:
            self._try(is_visit=True)

    Taker._at_tick = at_tick
