"""Meadow, a small pygame game. The arrow keys move a snail, which eats mushrooms.

It has one bug, on purpose. docs/tutorial.md finds it.
"""

import random

import pygame
from pygame import Surface, Vector2, draw

WIDTH, HEIGHT, GROUND = 480, 240, 200


class Snail:
    def __init__(self) -> None:
        self.pos = Vector2(40, GROUND)
        self.facing = 1

    def update(self, direction: int) -> None:
        self.pos.x = min(max(self.pos.x + 3 * direction, 30), WIDTH - 30)
        self.facing = direction or self.facing

    def draw(self, screen: Surface) -> None:
        head = self.pos + Vector2(20 * self.facing, -14)
        draw.rect(screen, "wheat", (self.pos.x - 24, self.pos.y - 10, 48, 10), border_radius=5)
        draw.line(screen, "wheat", head, head + Vector2(3 * self.facing, -14), 2)
        draw.circle(screen, "wheat", head, 8)
        draw.circle(screen, "gray15", head + Vector2(3 * self.facing, -1), 2)
        for radius, colour in (16, "sienna"), (12, "peru"), (8, "sienna"), (4, "peru"):
            draw.circle(screen, colour, self.pos + Vector2(-4 * self.facing, -21), radius)


class Mushroom:
    def __init__(self, x: int) -> None:
        self.pos = Vector2(x, GROUND)
        self.regrows_in = 0

    def update(self) -> None:
        self.regrows_in = max(self.regrows_in - 1, 0)

    def draw(self, screen: Surface) -> None:
        if self.regrows_in:
            return
        draw.rect(screen, "ivory", (self.pos.x - 4, self.pos.y - 16, 8, 16), border_radius=3)
        draw.ellipse(screen, "firebrick2", (self.pos.x - 15, self.pos.y - 29, 30, 18))
        for spot in (-8, -19), (0, -24), (7, -18):
            draw.circle(screen, "ivory", self.pos + spot, 2)


class Label:
    """A text that rises and fades."""

    def __init__(self, text: str, pos: Vector2) -> None:
        self.image = pygame.font.Font(None, 26).render(text, True, "navy")
        self.pos = pos
        self.life = 40

    def update(self) -> None:
        self.pos.y -= 2
        self.life -= 1

    def draw(self, screen: Surface) -> None:
        self.image.set_alpha(min(16 * self.life, 255))
        screen.blit(self.image, self.image.get_rect(center=self.pos - (0, 20)))


def paint_scenery() -> Surface:
    image = Surface((WIDTH, HEIGHT))
    for y in range(GROUND):
        image.fill(pygame.Color("skyblue2").lerp("lightcyan", y / GROUND), (0, y, WIDTH, 1))
    draw.circle(image, "lightyellow", (410, 50), 24)
    for colour, top in ("darkseagreen2", 135), ("darkseagreen3", 160):
        for x in range(-80, WIDTH, 130):
            draw.ellipse(image, colour, (x, top + random.randrange(20), 230, 170))
    image.fill("olivedrab", (0, GROUND, WIDTH, 10))
    image.fill("tan4", (0, GROUND + 10, WIDTH, HEIGHT))
    return image


def main() -> None:
    pygame.init()
    pygame.display.set_caption("Meadow")
    screen, clock = pygame.display.set_mode((WIDTH, HEIGHT)), pygame.time.Clock()
    scenery, font = paint_scenery(), pygame.font.Font(None, 26)
    snail, mushrooms = Snail(), [Mushroom(x) for x in range(120, 400, 60)]
    labels: list[Label] = []
    eaten = 0
    while not any(event.type == pygame.QUIT for event in pygame.event.get()):
        keys = pygame.key.get_pressed()
        snail.update(keys[pygame.K_RIGHT] - keys[pygame.K_LEFT])
        for mushroom in mushrooms:
            if not mushroom.regrows_in and snail.pos.distance_to(mushroom.pos) < 20:
                mushroom.regrows_in = 150
                eaten += 1
                if eaten % 3 == 0:
                    labels.append(Label("Tasty!", mushroom.pos))
        for thing in [*mushrooms, *labels]:
            thing.update()
        labels = [label for label in labels if label.life]

        screen.blit(scenery, (0, 0))
        for thing in [*mushrooms, snail, *labels]:
            thing.draw(screen)
        screen.blit(font.render(f"Mushrooms: {eaten}", True, "navy"), (12, 10))
        pygame.display.flip()
        clock.tick(60)


if __name__ == "__main__":
    main()
