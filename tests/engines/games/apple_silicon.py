"""Makes pyglet run its loop for Apple silicon on Linux. Import it before any of pyglet's modules.

The loop is pyglet's own, from `pyglet/app/cocoa.py`. Only Cocoa under it is imitated: an
application whose `run` fires one repeating timer, by the real clock.
"""

import contextlib
import sys
import threading
from unittest.mock import MagicMock

import pyglet


class Application(MagicMock):
    timer = None

    def _get_child_mock(self, **named):
        return MagicMock(**named)

    def isRunning(self):
        return False

    def run(self):
        self.stopped = threading.Event()
        interval, target = self.timer
        firing = threading.Semaphore(0)

        def keep_time():  # On a thread, where time is real.
            while not self.stopped.wait(max(interval, 0.0001)):
                firing.acquire(blocking=False)  # Firings that were missed are not made up for.
                firing.release()

        threading.Thread(target=keep_time, daemon=True).start()
        while not self.stopped.is_set():
            firing.acquire()
            target.updatePyglet_()

    def stop_(self, sender):
        self.stopped.set()


class Delegate:
    def alloc(self):
        return self

    def init(self, loop):
        self.updatePyglet_ = lambda: loop.nsapp_step()
        return self


def schedule(interval, target, selector, info, repeats):
    application.timer = interval, target
    return MagicMock()


application = Application()
classes = {"NSApplication": MagicMock(), "NSTimer": MagicMock(), "_AppDelegate": Delegate()}
classes["NSApplication"].sharedApplication = lambda: application
classes["NSTimer"].scheduledTimerWithTimeInterval_target_selector_userInfo_repeats_ = schedule
darwin = MagicMock(PyObjectEncoding=b"", AutoReleasePool=contextlib.nullcontext)
darwin.ObjCClass = darwin.cocoapy.ObjCClass = lambda name: classes.get(name) or MagicMock()
for name in ("", ".cocoapy", ".cocoapy.runtime"):
    sys.modules[f"pyglet.libs.darwin{name}"] = darwin

pyglet.options["osx_alt_loop"] = pyglet.options["headless"] = True
pyglet.compat_platform, platform = "darwin", pyglet.compat_platform
__import__("pyglet.app")
pyglet.compat_platform = platform
