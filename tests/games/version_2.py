"""The game of `tests/tapes/version-2.tape`. It takes every kind of input that version 2 added.

It must stay as it is, or the tape would be of other code.
"""

import datetime
import os
import queue
import sqlite3
import subprocess
import sys
import threading
import time

import pygame

import crafter_debug as debug


class Cow:
    def __init__(self, number):
        self.number = number


def load():
    time.sleep(0.05)
    chunks.put("chunk")
    pygame.event.post(pygame.event.Event(pygame.USEREVENT, move=[4, {"up": (2,)}]))


pygame.init()
screen, clock = pygame.display.set_mode((32, 32)), pygame.time.Clock()
herd, chunks = {Cow(number) for number in range(40)}, queue.Queue()
scores = sqlite3.connect("scores.db")
scores.execute("create table if not exists scores(value)")
print(subprocess.check_output(["date", "+%s"], text=True).strip(), file=sys.stdout)
beep = pygame.mixer.Sound(buffer=bytes(17_640)).play()
(loader := threading.Thread(target=load)).start()
for tick in range(12):
    moves = [event.move for event in pygame.event.get() if event.type == pygame.USEREVENT]
    scores.execute("insert into scores values(?)", (tick,))
    scores.commit()
    print(
        *(tick, moves, herd.pop().number, loader.is_alive(), chunks.empty() or chunks.get()),
        *(os.urandom(2).hex(), debug.recorded("pid", os.getpid), beep.get_busy()),
        datetime.datetime.now().astimezone().isoformat(timespec="seconds"),
        scores.execute("select count(*) from scores").fetchone()[0],
    )
    screen.fill((tick, 0, 0))
    pygame.display.flip()
    clock.tick(60)
scores.close()
