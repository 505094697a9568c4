"""A game with a menu, a saved file, and faults. Its arguments say which are in.

It needs a `dig.txt` beside it, which holds the code of a key.
"""

import sys
from pathlib import Path

import pygame

FAULTS = sys.argv[1:]
BINDINGS = {"dig": int(Path(__file__).with_name("dig.txt").read_text())}

pygame.init()
screen, clock = pygame.display.set_mode((160, 120)), pygame.time.Clock()
button = pygame.Rect(141, 103, 6, 5)


class Player:
    def __init__(self):
        self.x, self.hp, self.charge = 20, 3, 0


def dig(player):
    if "dig" in FAULTS:
        player.x /= 0  # dug


def wait_for_ever():
    while "hang" in FAULTS:  # endless
        pass


def credits():
    print("nobody gets here")


def play():
    player = Player()
    while True:
        for event in pygame.event.get():
            if event.type == pygame.QUIT:
                sys.exit()
            if event.type == pygame.MOUSEBUTTONDOWN and button.collidepoint(event.pos):
                assert "click" not in FAULTS  # clicked
            if event.type == pygame.KEYDOWN and event.key == pygame.K_h:
                wait_for_ever()
        keys = pygame.key.get_pressed()
        player.x += keys[pygame.K_RIGHT] - keys[pygame.K_LEFT]
        if keys[BINDINGS["dig"]]:
            dig(player)
        player.charge = player.charge + 1 if keys[pygame.K_SPACE] else 0
        if player.charge > 700:
            player.hp -= 4  # overheated
        screen.fill("darkgreen")
        pygame.draw.rect(screen, "white", (player.x % 160, 60, 8, 8))
        pygame.display.flip()
        clock.tick(60)


row = 0
while True:
    for event in pygame.event.get(pygame.KEYDOWN):
        if event.key == pygame.K_ESCAPE:
            sys.exit(3)
        row = (row + (event.key == pygame.K_DOWN)) % 3
        if event.key == pygame.K_RETURN and row == 2:
            with Path(__file__).with_name("save.txt").open("a") as file:
                file.write("played\n")
            play()
    screen.fill((60 * row, 0, 90))
    pygame.display.flip()
    clock.tick(60)
