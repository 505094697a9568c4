"""Cave, a small platform game with a debug session. Arrow keys run, space jumps.

python examples/cave.py
crafter-debug commands
"""

from __future__ import annotations

import sys
from typing import Literal

import pygame
from cave_art import Art
from cave_world import DT, HEIGHT, WIDTH, Kind, World

import crafter_debug as debug

DIRECTIONS = {pygame.K_LEFT: -1, pygame.K_RIGHT: 1}


class Game:
    def __init__(self) -> None:
        pygame.display.init()
        pygame.font.init()
        pygame.display.set_caption("Cave")
        self.screen = pygame.display.set_mode((WIDTH, HEIGHT))
        self.art = Art()
        self.world = World()
        self.lag = 0.0
        self.closed = False
        self.draw()

    def register(self, session: debug.Session) -> None:
        world = self.world
        session.expose(world=world, player=world.player)
        session.watch("score", lambda: world.score, set=lambda n: setattr(world, "score", n))
        session.watch("hp", lambda: world.player.hp)
        session.watch("enemies", lambda: len(world.enemies))

        @session.command
        def spawn(kind: Kind, x: float = 400, y: float = 100) -> int:
            """Add an enemy and return its id."""
            return world.spawn(kind, x, y).id

        @session.command
        def teleport(to: tuple[float, float]) -> None:
            """Put the player's feet at x,y."""
            world.player.pos.update(to)

        @session.command
        def walk(direction: Literal["left", "right", "stop"]) -> None:
            """Hold a direction, as an arrow key would."""
            world.controls.direction = {"left": -1, "right": 1, "stop": 0}[direction]

        @session.command
        def jump() -> None:
            """Jump on the next tick, if the player stands on something."""
            world.controls.jump = True

    def frame(self, elapsed: float = DT) -> None:
        """One turn of the loop."""
        debug.pump()
        self.read_input()
        self.lag = min(self.lag + elapsed, 0.25)
        if debug.paused():
            self.lag = 0  # No burst of ticks on resume.
            while steps := debug.take_steps():
                for _ in range(steps):
                    self.world.tick()
        while self.lag >= DT and debug.advance():
            self.world.tick()
            self.lag -= DT
        self.draw()

    def read_input(self) -> None:
        controls = self.world.controls
        for event in pygame.event.get():
            if event.type == pygame.QUIT:
                self.closed = True
            elif event.type == pygame.KEYDOWN and event.key == pygame.K_SPACE:
                controls.jump = True
            elif event.type in (pygame.KEYDOWN, pygame.KEYUP) and event.key in DIRECTIONS:
                held = pygame.key.get_pressed()
                controls.direction = sum(way for key, way in DIRECTIONS.items() if held[key])

    def draw(self) -> None:
        self.art.draw(self.screen, self.world, debug.paused())
        pygame.display.flip()


def main() -> None:
    with debug.Session("cave", start_paused="--paused" in sys.argv) as session:
        game, clock = Game(), pygame.time.Clock()
        game.register(session)
        while not game.closed and not debug.quit_requested():
            game.frame(clock.tick(0 if debug.stepping() else 60) / 1000)


if __name__ == "__main__":
    main()
