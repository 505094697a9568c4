"""A game with one planted bug, or with none: python planted.py BUG [SPRITES].

Its sprites move behind the menus too, so that every tick costs the same.
"""

import random
import sys

import pygame

BUG = sys.argv[1]
pygame.init()
screen, clock, font = pygame.display.set_mode((640, 480)), pygame.time.Clock(), pygame.Font()
MUTE = pygame.Rect(610, 14, 16, 16)


class Mote(pygame.sprite.Sprite):
    def __init__(self) -> None:
        super().__init__()
        self.image = pygame.Surface((16, 16), pygame.SRCALPHA)
        self.image.fill((255, 255, 255, 60))
        self.rect = self.image.get_frect(center=(random.randrange(640), random.randrange(480)))
        self.velocity = pygame.Vector2(2, 0).rotate(random.uniform(0, 360))

    def update(self) -> None:
        self.rect.move_ip(self.velocity)
        if self.rect.left < 0 or self.rect.right > 640:
            self.velocity.x *= -1
        if self.rect.top < 0 or self.rect.bottom > 480:
            self.velocity.y *= -1


motes = pygame.sprite.Group(Mote() for _ in range(int(sys.argv[2]) if sys.argv[2:] else 500))


def planted(bug: str) -> None:
    assert bug != BUG


def frame(lines: list[str]) -> list[pygame.Event]:
    motes.update()
    screen.fill("navy")
    motes.draw(screen)
    for row, line in enumerate(lines):
        screen.blit(font.render(line, True, "white"), (260, 150 + 30 * row))
    pygame.draw.rect(screen, "white", MUTE)
    pygame.display.flip()
    clock.tick(60)
    return pygame.event.get()


def choose(*items: str) -> str | None:
    row = 0
    while True:
        for event in frame([f"> {x}" if x == items[row] else x for x in items]):
            if event.type == pygame.KEYDOWN:
                if event.key == pygame.K_RETURN:
                    return items[row]
                if event.key == pygame.K_ESCAPE:
                    return None
                step = (event.key == pygame.K_DOWN) - (event.key == pygame.K_UP)
                row = (row + step) % len(items)


def options() -> None:
    """Whatever is chosen, the main menu comes next."""
    if choose("Sound", "Language", "Reset", "Controls", "Video") == "Controls":
        controls()


def controls() -> None:
    if choose("Keys", "Mouse", "Pad", "Touch", "Back") == "Pad":
        pad()


def pad() -> None:
    if choose("Buttons", "Rumble", "Triggers", "Sticks", "Back") == "Sticks":
        sticks()


def sticks() -> None:
    if choose("Swap", "Invert", "Calibrate", "Dead zone", "Back") == "Calibrate":
        planted("deep-menu")


def play() -> None:
    x = charge = 0
    weapons = ["sword", "bow"]
    while True:
        pressed = set()
        for event in frame([f"{x}", f"{charge}", *weapons]):
            if event.type == pygame.KEYDOWN:
                pressed.add(event.key)
            elif event.type == pygame.MOUSEBUTTONDOWN and MUTE.collidepoint(event.pos):
                planted("click")
        if pygame.K_q in pressed:
            weapons.reverse()
        if pygame.K_q in pressed and pygame.K_e in pressed:
            planted("two-keys")
        if pygame.K_ESCAPE in pressed and choose("Go on", "Leave") == "Leave":
            return
        keys = pygame.key.get_pressed()
        x += keys[pygame.K_RIGHT] - keys[pygame.K_LEFT]
        charge = charge + 1 if keys[pygame.K_SPACE] else 0
        if charge > 300:
            planted("hold")


def main() -> None:
    while (choice := choose("Play", "Credits", "Options", "Quit")) != "Quit":
        if choice == "Play":
            play()
        elif choice == "Credits":
            planted("menu")
        elif choice == "Options":
            options()


if __name__ == "__main__":
    main()
