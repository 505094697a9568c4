"""The conformance suite's game for pygame. `test_conformance.py` says what it must do."""

import pygame

CORNERS = {(0, 0): "red", (100, 0): "green", (0, 56): "blue", (100, 56): "yellow"}

pygame.init()
screen, clock = pygame.display.set_mode((101, 57)), pygame.time.Clock()
frames, held, dts, keys, typed, clicks = 0, 0, [], [], "", []


def window_id():
    return pygame.display.get_wm_info()["window"]


def update():
    global held, typed
    dts.append(clock.tick(60))
    for event in pygame.event.get():
        if event.type == pygame.QUIT:
            raise SystemExit
        if event.type == pygame.KEYDOWN:
            keys.append(event.key)
        elif event.type == pygame.TEXTINPUT:
            typed += event.text
        elif event.type == pygame.MOUSEBUTTONDOWN:
            clicks.append([*event.pos, event.button == pygame.BUTTON_RIGHT])
    held += pygame.key.get_pressed()[pygame.K_RIGHT]


def draw():
    global frames
    frames += 1
    for place, colour in CORNERS.items():
        screen.set_at(place, colour)
    screen.set_at((50, 28), (frames % 256, 0, 0))
    pygame.display.flip()


if __name__ == "__main__":
    while True:
        draw()
        update()
