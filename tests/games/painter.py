"""A scrolling scene on a small canvas, drawn in each of the ways that games use.

The canvas is scaled by 2, so a point of the world is at 2 * (point - camera) in the window.
"""

import pygame
import pygame.gfxdraw
from pygame.transform import scale

pygame.init()
window = pygame.display.set_mode((200, 120))
canvas = pygame.Surface((100, 60))
put = canvas.blit
RING = pygame.Surface((10, 10), pygame.SRCALPHA)
pygame.draw.rect(RING, "gold", RING.get_rect(), 3)
KEYED = pygame.Surface((10, 10))
KEYED.fill("green", (0, 0, 5, 10))
KEYED.set_colorkey("black")


class Thing(pygame.sprite.Sprite):
    def __init__(self, name, image, x, y):
        super().__init__()
        self.name, self.image = name, image
        self.rect = image.get_rect(topleft=(x, y))
        self.hitbox = self.rect.inflate(-4, -4)


class Camera:
    def __init__(self):
        self.x, self.zoom = 1000, 1

    def apply(self, thing):
        return thing.rect.move(-self.x, 0)

    def draw(self, image, rect):
        canvas.blit(image, rect.move(-self.x, 0))  # for another


class Ball:
    def __init__(self):
        self.x, self.y = 1085, 15

    def draw(self):
        pygame.draw.circle(canvas, "red", (self.x - camera.x, self.y), 8)  # ball


class Arrow(Thing):
    def draw(self):
        camera.draw(pygame.transform.rotate(self.image, 90), self.rect)


def draw():
    canvas.fill("navy")  # sky
    for coin in coins:
        canvas.blit(coin.image, camera.apply(coin))  # coin
    canvas.blits([(x.image, x.rect.move(-camera.x, 0)) for x in crates])  # crates
    put(ghost.image, (ghost.rect.x - camera.x, ghost.rect.y))  # alias
    ball.draw()
    arrow.draw()
    pygame.gfxdraw.box(canvas, (90, 50, 4, 4), (255, 255, 255, 128))  # glass
    with pygame.PixelArray(canvas) as pixels:  # canvas's memory
        pixels[0, 59] = 0xFFFFFF
    window.blit(scale(canvas, (200, 120)), (0, 0))  # shown
    hud.draw(window)  # hud
    window.get_buffer().write(b"\xff" * 4)  # window's memory


camera, ball = Camera(), Ball()
coins = [Thing("low", RING, 1020, 10), Thing("high", RING, 1023, 13)]
crates = pygame.sprite.Group(Thing(f"crate {x}", RING, x, 30) for x in (1020, 1035, 1057))
ghost = Thing("ghost", KEYED, 1050, 10)
arrow = Arrow("arrow", KEYED, 1070, 40)
hud = pygame.sprite.Group(Thing("heart", KEYED, 180, 0), Thing("star", KEYED, 160, 0))
walls = [pygame.Rect(1010, 50, 30, 5)]
clock, turn = pygame.time.Clock(), 0
while not pygame.event.get(pygame.QUIT):
    if turn == 8:
        coins[0].rect.y -= 8  # the fault
    camera.x = 1000 + min(turn, 10)
    draw()
    pygame.display.flip()
    turn += 1
    clock.tick(120)
