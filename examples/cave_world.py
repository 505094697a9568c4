"""The rules of Cave: fixed-step physics, enemies and gems. Nothing here draws."""

from __future__ import annotations

import enum
import math
import random
from dataclasses import dataclass, field

from pygame import FRect, Vector2

import crafter_debug as debug

WIDTH, HEIGHT = 800, 450
DT = 1 / 60
RUN_SPEED, JUMP_SPEED = 200.0, 560.0
LEDGES = [
    FRect(0, 400, 800, 50),
    FRect(90, 305, 170, 18),
    FRect(330, 230, 150, 18),
    FRect(560, 305, 160, 18),
    FRect(600, 150, 130, 18),
    FRect(70, 150, 140, 18),
]
GEMS = [(175, 280), (405, 205), (640, 280), (665, 125), (140, 125), (300, 375), (520, 375)]


class Kind(enum.Enum):
    BAT = enum.auto()
    SLIME = enum.auto()


@dataclass
class Controls:
    direction: int = 0
    jump: bool = False


@dataclass
class Player:
    pos: Vector2  # of the feet
    vel: Vector2 = field(default_factory=Vector2)
    hp: int = 5
    facing: int = 1
    on_ground: bool = True
    safe_ticks: int = 0


@dataclass
class Enemy:
    id: int
    kind: Kind
    pos: Vector2
    vel: Vector2


class World:
    def __init__(self, seed: int = 1) -> None:
        self.random = random.Random(seed)
        self.age = 0
        self.gravity = 1400.0
        self.score = 0
        self.controls = Controls()
        self.player = Player(Vector2(60, 400))
        self.gems = [Vector2(place) for place in GEMS]
        self.enemies: list[Enemy] = []
        self.spawned = 0
        self.spawn(Kind.SLIME, 700, 400)
        self.spawn(Kind.SLIME, 400, 230)
        self.spawn(Kind.BAT, 540, 100)

    def spawn(self, kind: Kind, x: float, y: float) -> Enemy:
        self.spawned += 1
        speed = self.random.uniform(30, 50) * (2 if kind is Kind.BAT else 1)
        self.enemies.append(Enemy(self.spawned, kind, Vector2(x, y), Vector2(-speed, 0)))
        return self.enemies[-1]

    def tick(self) -> None:
        self.age += 1
        self.move_player()
        for enemy in self.enemies.copy():
            self.move_enemy(enemy)
            self.meet(enemy)
        for gem in self.gems.copy():
            if gem.distance_to(self.player.pos - (0, 16)) < 22:
                self.gems.remove(gem)
                self.score += 10
                debug.log("gem collected", at=gem, score=self.score)

    def move_player(self) -> None:
        player, controls = self.player, self.controls
        player.vel.x = controls.direction * RUN_SPEED
        player.facing = controls.direction or player.facing
        if controls.jump and player.on_ground:
            player.vel.y = -JUMP_SPEED
        controls.jump = False
        player.on_ground = self.fall(player.pos, player.vel) is not None
        player.pos.x = min(max(player.pos.x, 12), WIDTH - 12)
        player.safe_ticks = max(player.safe_ticks - 1, 0)

    def move_enemy(self, enemy: Enemy) -> None:
        ledge = None
        if enemy.kind is Kind.BAT:
            enemy.vel.y = 50 * math.cos(self.age / 20 + enemy.id)
            enemy.pos += enemy.vel * DT
        else:
            ledge = self.fall(enemy.pos, enemy.vel)
        left, right = (ledge.left, ledge.right) if ledge else (0, WIDTH)
        if not left + 16 < enemy.pos.x < right - 16:
            enemy.vel.x = math.copysign(enemy.vel.x, (left + right) / 2 - enemy.pos.x)

    def fall(self, pos: Vector2, vel: Vector2) -> FRect | None:
        """Moves a body by one tick. Returns the ledge that it stands on, if any."""
        vel.y += self.gravity * DT
        before = pos.y
        pos += vel * DT
        for ledge in LEDGES:
            if ledge.left <= pos.x <= ledge.right and before <= ledge.top <= pos.y:
                pos.y, vel.y = ledge.top, 0
                return ledge
        return None

    def meet(self, enemy: Enemy) -> None:
        player = self.player
        if enemy.pos.distance_to(player.pos) > 24:
            return
        if player.vel.y > 0:
            self.enemies.remove(enemy)
            self.score += 25
            player.vel.y = -JUMP_SPEED * 0.6
            debug.log("enemy stomped", id=enemy.id, kind=enemy.kind)
        elif not player.safe_ticks:
            player.hp, player.safe_ticks = max(player.hp - 1, 0), 60
            debug.log("player hurt", severity="warning", by=enemy.kind, hp=player.hp)
