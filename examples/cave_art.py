"""Draws Cave from shapes alone."""

from __future__ import annotations

import math
import random

import pygame
from cave_world import HEIGHT, LEDGES, WIDTH, Enemy, Kind, Player, World
from pygame import Color, Surface, Vector2, draw


class Art:
    def __init__(self) -> None:
        self.font = pygame.font.Font(None, 28)
        self.backdrop = backdrop()
        self.lantern = glow(130, Color(70, 48, 18))
        self.sparkle = glow(34, Color(10, 70, 84))

    def draw(self, screen: Surface, world: World, paused: bool) -> None:
        screen.blit(self.backdrop, (0, 0))
        for gem in world.gems:
            at = gem + Vector2(0, 3 * math.sin(world.age / 15 + gem.x))
            shine(screen, self.sparkle, at)
            shape(screen, "#22d3ee", at, (0, -11), (8, -2), (0, 11), (-8, -2))
            shape(screen, "#cffafe", at, (0, -11), (3, -2), (0, 5), (-8, -2))
        shine(screen, self.lantern, world.player.pos - (0, 20))
        for enemy in world.enemies:
            (bat if enemy.kind is Kind.BAT else slime)(screen, enemy, world.age)
        miner(screen, world.player, world.age)
        for index in range(5):
            heart(screen, Vector2(26 + 26 * index, 24), index < world.player.hp)
        score = self.font.render(f"{world.score:05}", True, "#fde68a")
        screen.blit(score, score.get_rect(topright=(WIDTH - 18, 16)))
        if paused:
            label = self.font.render(f"paused at tick {world.age}", True, "#c7d2fe")
            screen.blit(label, label.get_rect(midbottom=(WIDTH / 2, HEIGHT - 10)))


def backdrop() -> Surface:
    surface, chance = Surface((WIDTH, HEIGHT)), random.Random(4)
    for y in range(HEIGHT):
        draw.line(surface, Color("#0d0b21").lerp("#2a2356", y / HEIGHT), (0, y), (WIDTH, y))
    for colour, reach in (("#201b45", 190), ("#171335", 95)):
        for x in range(-20, WIDTH, 46):
            for base, sign in ((0, 1), (400, -1)):
                at = Vector2(x + chance.uniform(-14, 14), base)
                tip = (chance.uniform(24, 40), sign * reach * chance.uniform(0.25, 1))
                shape(surface, colour, at, (0, 0), tip, (64, 0))
    for ledge in LEDGES:
        corner = 0 if ledge.width == WIDTH else 7
        draw.rect(surface, "#453e6b", ledge, border_radius=corner)
        for _ in range(int(ledge.width * ledge.height / 420)):
            x, y = chance.uniform(8, ledge.width - 16), chance.uniform(8, ledge.height - 6)
            draw.rect(surface, "#383259", (ledge.x + x, ledge.y + y, 9, 3), border_radius=2)
        draw.rect(surface, "#3fae86", (*ledge.topleft, ledge.width, 5), border_radius=corner)
    return surface


def glow(radius: int, colour: Color) -> Surface:
    surface = Surface((2 * radius, 2 * radius))
    for ring in range(radius, 0, -1):
        tint = Color("black").lerp(colour, (1 - ring / radius) ** 1.6)
        draw.circle(surface, tint, (radius, radius), ring)
    return surface


def shine(screen: Surface, light: Surface, at: Vector2) -> None:
    screen.blit(light, light.get_rect(center=at), special_flags=pygame.BLEND_RGB_ADD)


def shape(screen: Surface, colour: str, at: Vector2, *corners: tuple[float, float]) -> None:
    points = [at + corner for corner in corners]
    draw.polygon(screen, colour, points)
    draw.aalines(screen, colour, True, points)


def miner(screen: Surface, player: Player, age: int) -> None:
    if player.safe_ticks % 10 > 6:
        return
    x, y = player.pos
    stride = 4 * math.sin(age / 3) if player.vel.x else 0
    for side in (-1, 1):
        draw.rect(screen, "#1e293b", (x - 3 + side * (4 + stride), y - 8, 6, 8), border_radius=2)
    draw.rect(screen, "#f97316", (x - 9, y - 23, 18, 17), border_radius=5)
    draw.aacircle(screen, "#fed7aa", (x, y - 28), 8)
    draw.rect(screen, "#facc15", (x - 9, y - 38, 18, 8), 0, 0, 8, 8)
    draw.aacircle(screen, "#fffbeb", (x + 8 * player.facing, y - 34), 3)
    draw.aacircle(screen, "#1e293b", (x + 4 * player.facing, y - 27), 1.5)


def slime(screen: Surface, enemy: Enemy, age: int) -> None:
    (x, y), squash = enemy.pos, 2 * math.sin(age / 8 + enemy.id)
    body = (x - 15 - squash, y - 20 + squash, 30 + 2 * squash, 20 - squash)
    draw.rect(screen, "#84cc16", body, 0, 4, 15, 15)
    for side in (-5, 5):
        draw.aacircle(screen, "white", (x + side, y - 11), 3.5)
        draw.aacircle(screen, "#14532d", (x + side + math.copysign(1, enemy.vel.x), y - 11), 1.7)


def bat(screen: Surface, enemy: Enemy, age: int) -> None:
    flap = 9 * math.sin(age / 3 + enemy.id)
    for side in (-1, 1):
        wing = (0, -3), (12 * side, -8 + flap / 2), (26 * side, flap), (16 * side, 3), (0, 6)
        shape(screen, "#8b5cf6", enemy.pos, *wing)
        shape(screen, "#a78bfa", enemy.pos, (2 * side, -5), (6 * side, -14), (7 * side, -3))
    draw.aacircle(screen, "#a78bfa", enemy.pos, 8)
    for side in (-3, 3):
        draw.aacircle(screen, "#fef08a", enemy.pos + Vector2(side, -1), 1.7)


def heart(screen: Surface, at: Vector2, full: bool) -> None:
    colour = "#fb7185" if full else "#3b3560"
    for side in (-4.5, 4.5):
        draw.aacircle(screen, colour, at + Vector2(side, -2), 5.5)
    shape(screen, colour, at, (-9, 1), (9, 1), (0, 10))
