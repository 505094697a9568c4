"""A pygame game to step through. Tests find its lines by their comments."""

import sys
import time

import pygame

GRAVITY = 2


class Ball(pygame.sprite.Sprite):
    def __init__(self, name, group):
        super().__init__(group)
        self.name, self.y, self.trail = name, 0, list(range(2_500))

    def update(self):
        fall = drop(self.y)  # call
        self.y += fall  # move

    def check(self):
        try:
            return {}[self.name]  # raise
        except KeyError:
            return None


def drop(height):
    """Its docstring is no code."""

    speed = GRAVITY  # speed
    return speed + height // 100  # return


def countdown():
    yield 1  # yield
    yield 2  # again


def main():
    pygame.init()
    pygame.display.set_mode((32, 32))
    clock, balls, n, dts, fault = pygame.time.Clock(), pygame.sprite.Group(), 0, [], None
    first, second = Ball("first", balls), Ball("second", balls)  # balls
    pygame.display.flip()
    while not pygame.event.get(pygame.QUIT):
        n += 1  # tick
        balls.update()  # update
        second.check()  # check
        sum(countdown())
        if n == 5:
            import late  # noqa: F401
        while fault == "hang": time.time()  # hang  # noqa: E701  # fmt: skip
        if fault == "crash":
            first.y /= 0  # crash
        pygame.display.flip()  # flip
        dts.append(clock.tick(50))  # wait
    sys.exit(3)


print("starting")  # start
main()
