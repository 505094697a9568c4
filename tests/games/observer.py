"""Prints what it finds out about its world, which must be the same under `python` and `run`.

Its argument chooses the subject.
"""

import copy
import datetime
import inspect
import io
import pickle
import sys
import threading
import time
import weakref

import pygame

A, B, C = (pygame.USEREVENT + n for n in range(3))


def show(*expressions):
    for expression in expressions:
        try:
            print(expression, "gives", repr(eval(expression)))
        except Exception as error:
            print(expression, "raises", type(error).__name__)


def open_window():
    pygame.init()
    pygame.display.set_mode((8, 8))
    pygame.display.flip()
    pygame.event.clear()


def queue():
    return "".join("ABC"[event.type - A] for event in pygame.event.get() if event.type >= A)


def streams():
    show(
        "type(sys.stdout), type(sys.stderr), isinstance(sys.stdout, io.TextIOWrapper)",
        "sys.stdout is sys.__stdout__, sys.stderr is sys.__stderr__, sys.stdout.write.__name__",
        "sys.stdout.write(b'bytes')",
        "sys.stdout.write(text='named')",
        "sys.stdout.buffer.write('text')",
        "setattr(sys.stdout, 'mark', 1), sys.__stdout__.mark",
    )
    sys.stdout.reconfigure(encoding="utf-8")
    sys.stdout.writelines(["in ", "parts\n"])
    print("the first stream", file=sys.__stdout__, flush=True)
    sys.stdout.buffer.write("bytes é\n".encode())
    open_window()
    sys.stdout = io.TextIOWrapper(sys.stdout.detach(), encoding="utf-8", line_buffering=True)
    print("wrapped again é")
    with sys.stdout as stream:
        print("last", file=stream)
    pygame.display.flip()


def threads():
    open_window()
    (thread := threading.Timer(30, print)).start()
    show("[x.name for x in threading.enumerate()]", "threading.active_count()")
    thread.cancel()
    for thread in threading.enumerate()[1:]:
        thread.join()


def timers():
    """Each is due long before the end of its wait, so that a busy machine gives the same."""
    open_window()
    for wait in (
        pygame.time.wait,
        pygame.time.delay,
        lambda ms: time.sleep(ms / 1000),
        lambda ms: pygame.time.Clock().tick(1000 / ms),
    ):
        pygame.time.set_timer(A, 1, 2)
        wait(200)
        pygame.event.clear()
        print("after clear:", queue())
    for call in (
        "pygame.event.post(pygame.event.Event(B))",
        "pygame.time.set_timer(A, 0)",
        "pygame.event.set_blocked(A), pygame.event.set_allowed(A)",
        "pygame.display.quit(), pygame.display.init()",
    ):
        pygame.time.set_timer(A, 1, 2)
        pygame.time.wait(200)
        show(f"{call}, queue()")
    pygame.event.set_blocked(A)
    pygame.time.set_timer(A, 1, 2)
    pygame.time.wait(200)
    show("pygame.event.set_allowed(A), queue()")
    pygame.time.set_timer(B, 300, 1)
    pygame.time.set_timer(A, 1, 2)
    pygame.time.wait(600)
    show("queue()")
    pygame.event.clear()
    pygame.time.set_timer(C, 20, 1)
    show("pygame.event.wait(-1).type == C")


def ticks_after(milliseconds):
    time.sleep(milliseconds / 1000)
    return pygame.time.get_ticks()


def ticks():
    show("ticks_after(20)", "pygame.display.init(), ticks_after(20)")
    show("pygame.init() and ticks_after(20) >= 39", "pygame.time.wait(3000) >= 2999")
    show("pygame.display.quit(), ticks_after(0) >= 3000", "pygame.quit(), ticks_after(20)")
    show("pygame.time.Clock() and 19 <= ticks_after(20) < 3000")


def clock_before_init():
    clock = pygame.time.Clock()
    time.sleep(0.05)
    print(clock.tick() >= 49)


class Marked(datetime.datetime):
    def __init__(self, *args):
        self.is_marked = True


def stand_ins():
    open_window()
    functions = "time.time time.monotonic_ns time.sleep time.asctime time.clock_gettime "
    functions += "pygame.init pygame.quit pygame.time.get_ticks pygame.event.post "
    functions += "pygame.joystick.Joystick"
    for name in functions.split():
        show(
            f"{name}.__name__, {name}.__module__, inspect.isbuiltin({name})",
            f"pickle.loads(pickle.dumps({name})) is copy.deepcopy({name}) is {name}",
        )
    show(
        "time.time, pygame.time.wait, pygame.time.Clock, pygame.time.Clock()",
        "isinstance(pygame.time.Clock(), pygame.time.Clock), pygame.base.init is pygame.init",
        "type('Mine', (pygame.time.Clock,), {})",
        "setattr(pygame.time.Clock(), 'mine', 1)",
        "weakref.ref(pygame.time.Clock())",
        "copy.copy(pygame.time.Clock())",
        "isinstance(0, pygame.joystick.Joystick)",
        "datetime.datetime.now.__qualname__, datetime.date.today.__name__",
        "Marked.now().is_marked, Marked.utcnow().is_marked, Marked.today().is_marked",
        "type(pickle.loads(pickle.dumps(datetime.datetime.now))())",
    )


def arguments():
    show("pygame.mouse.set_cursor(pygame.SYSTEM_CURSOR_HAND)", "pygame.mouse.get_pos()")
    open_window()
    calls = """
        time.wait(1.0); time.wait(milliseconds=1); time.delay('1'); time.delay(-5); time.wait()
        time.get_ticks(1); time.Clock(1); time.Clock().tick(framerate=60); time.Clock().tick('6')
        time.Clock().tick(None); time.Clock().tick_busy_loop(1, 2); time.set_timer(A, 1.5)
        time.set_timer(A, 2**40); time.set_timer(A, 1, 1.0); time.set_timer(A)
        time.set_timer(event=A, millis=9999, loops=1); event.wait(1.5); event.wait(None)
        event.wait(timeout=1).type * 0; event.post(event=pygame.event.Event(A)); event.post(A)
        event.get(eventtype=A, pump=False); event.get(A, exclude=B); event.poll(1); event.pump(1)
        event.peek(eventtype=A); event.peek('A'); event.clear(eventtype=A, pump=False)
        display.flip(1); display.update('all'); display.update(0, 0, 1, 1); display.update([None])
        display.set_mode(size=(8, 8), flags=0, depth=0); display.Info(1); display.init(1); quit(1)
        key.get_pressed(1); key.get_mods(1); mouse.get_pressed(num_buttons=5); mouse.get_pressed(4)
        mouse.set_pos(x=1, y=1); mouse.get_rel(1); joystick.Joystick(id=0); joystick.Joystick('0')
    """
    show(*(f"pygame.{x.strip()}" for x in calls.strip().replace("\n", ";").split(";")))
    show("time.sleep(seconds=0)", "time.sleep(1e300)", "time.time(1)", "time.gmtime(seconds=0)")
    show("time.strftime(format='')", "time.asctime(None)", "time.clock_gettime(-99)")
    show("datetime.datetime.now(tz=1)", "datetime.datetime.now(tz=datetime.UTC).tzname()")


assert copy and datetime and inspect and pickle and weakref  # The expressions use them.
globals()[sys.argv[1]]()
