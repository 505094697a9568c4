"""Runs a game as `crafter-debug run` does, and compares what has changed with the list of patches.

Its argument is `run`'s options as JSON. It prints a line of JSON for each audit: one whenever the
game calls `audit`, and one after the session has closed.
"""

import atexit
import builtins
import contextlib
import importlib
import io
import json
import os
import sys
from types import ModuleType

from crafter_debug._platform import patches
from crafter_debug._run.child.main import main

# All that is patched must be loaded by now, for its first state to be known.
MODULES = ["asyncio", "email.utils", "multiprocessing.process", "numpy.random", "pygame"]
MODULES += ["sqlite3", "uuid"]


def owners():
    """The modules that are not ours, their classes, and the standard streams."""
    found = [x for name, x in [*sys.modules.items()] if not name.startswith("crafter_debug")]
    found = [x for x in found if type(x) is ModuleType and x.__name__ != "__main__"]
    found += [x for module in found for x in vars(module).values() if issubclass(type(x), type)]
    return [*found, sys.stdout, sys.stderr, sys.stdout.buffer, sys.stderr.buffer]


def audit():
    changed = {
        patches.target_name(owner, name)
        for owner, earlier in before
        for name, value in dict(vars(owner)).items()
        if (callable(value) or type(value) is classmethod) and value is not earlier.get(name)
        # A lazy import or a class's first use fills in names, which are no patches.
        if earlier.get(name) is not None or is_ours(value)
    }
    print(json.dumps({"changed": sorted(changed), "listed": patches.in_place()}), flush=True)


def is_ours(value):
    code = getattr(value, "__code__", None) if type(value) is type(audit) else None
    is_partial = type(value).__name__ in ("partial", "StandIn")
    return is_partial or (code is not None and "crafter_debug" in code.co_filename)


with contextlib.redirect_stdout(io.StringIO()):
    for name in MODULES:
        importlib.import_module(name)
builtins.audit = audit
# A game that has crashed would be held until the test's time is up.
sys.excepthook = lambda *error: (sys.__excepthook__(*error), os._exit(1))
before = [(owner, dict(vars(owner))) for owner in owners()]
atexit.register(audit)  # It is registered first, and so runs after the session has closed.
main(sys.argv[1], set(sys.modules))
