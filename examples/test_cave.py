"""Tests the game through `Harness`: no window, no socket, the same ticks on every run."""

import io

import pygame
import pytest
from cave import Game
from PIL import Image

from crafter_debug import DebugError
from crafter_debug.testing import Harness


@pytest.fixture
def game(monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    cave = Game()
    with Harness(frame=cave.frame) as harness:
        cave.register(harness.session)
        yield harness
    pygame.quit()


def test_walking_into_a_gem_scores(game):
    game.call("walk", "right")
    step = game.step(until="score > 0", get=["score", "len(world.gems)"])
    assert (step.ticks, step.values) == (66, {"score": 10, "len(world.gems)": 6})


def test_a_jump_reaches_the_first_ledge(game):
    game.call("teleport", (120, 400))
    game.step()
    game.call("jump")
    assert game.step(until="player.on_ground", get=["player.pos.y"]).values["player.pos.y"] == 305


def test_without_gravity_the_player_never_lands(game):
    game.call("teleport", (30, 100))
    game.set("world.gravity", 0)
    with pytest.raises(DebugError, match="did not hold in 600 ticks"):
        game.step(until="player.on_ground")


def test_a_slime_takes_a_heart_off_the_screen(game):
    def last_heart(shot):
        return Image.open(io.BytesIO(shot.png)).getpixel((130, 25))

    assert last_heart(game.screenshot()) == pygame.Color("#fb7185")[:3]
    game.call("spawn", "slime", x=100, y=400)
    game.add_break(on_change="hp")
    step = game.step(600, screenshot=True)
    assert (step.reason, step.stop["old"], step.stop["new"]) == ("break", 5, 4)
    assert last_heart(step.screenshot) == pygame.Color("#3b3560")[:3]
