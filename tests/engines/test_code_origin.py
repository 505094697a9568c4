"""Whose code a frame, a module or a file is. Exact replay hangs on these answers."""

import pkgutil
import random
import sys
import sysconfig
from pathlib import Path
from types import ModuleType

import pytest

import crafter_debug
from crafter_debug._platform import code_origin as origin

STDLIB, PACKAGES = (Path(sysconfig.get_path(name)) for name in ("stdlib", "purelib"))
HOME = Path("/games/cave")

#: Kinds of code, each as its module's name and its file.
CODE = {
    "game": ("__main__", HOME / "cave.py"),
    "game's queue.py": ("queue", HOME / "queue.py"),
    "game under pgzero": ("pgzero.builtins", HOME / "zero.py"),
    "engine's example": ("pygame.examples.aliens", PACKAGES / "pygame/examples/aliens.py"),
    "library": ("pymunk.space", PACKAGES / "pymunk/space.py"),
    "generated": ("rules", "<string>"),
    "pygame": ("pygame.sprite", PACKAGES / "pygame/sprite.py"),
    "arcade": ("arcade.application", PACKAGES / "arcade/application.py"),
    "pgzero": ("pgzero.game", Path("/tools/pgzero/game.py")),
    "pgzrun": ("pgzrun", PACKAGES / "pgzrun.py"),
    "stdlib": ("queue", STDLIB / "queue.py"),
    "importlib": ("importlib._bootstrap_external", "<frozen importlib._bootstrap_external>"),
    "pytest": ("_pytest.runner", PACKAGES / "_pytest/runner.py"),
    "expression": ("__main__", origin.EXPRESSION_FILE),
    "our core": ("crafter_debug._core.core", origin.OUR_FOLDER / "_core/core.py"),
    "our stand-in": ("crafter_debug._engines.dates", origin.OUR_FOLDER / "_engines/dates.py"),
    "our server": ("crafter_debug._transport.server", origin.OUR_FOLDER / "_transport/server.py"),
}
GAME = {"game", "game's queue.py", "game under pgzero"}
APP = GAME | {"engine's example", "library", "generated"}
ENGINE = {"pygame", "arcade", "pgzero", "pgzrun"}
OURS = {"our core", "our stand-in", "our server"}


@pytest.fixture(autouse=True)
def fresh(monkeypatch):
    """Roles are remembered by file, and depend on the main module."""
    monkeypatch.setattr(origin, "_roles", {origin.EXPRESSION_FILE: origin._PLUMBING})
    monkeypatch.setitem(sys.modules, "__main__", ModuleType("__main__"))


def function(module, file, name="call", scope=None):
    """A real function of that module and file, which calls what it is given."""
    made = {}
    source = f"def {name}(inner, *more): return inner(*more)"
    exec(compile(source, str(file), "exec"), scope or {"__name__": module}, made)
    return made[name]


def ask(question, *calls):
    """Asks about the innermost frame, where each of `calls` has called the next."""
    first, *rest = (function(*CODE[x]) if isinstance(x, str) else x for x in calls)
    return first(*rest, lambda: question(sys._getframe(1)))


@pytest.mark.parametrize(
    ("question", "kinds"),
    [
        (origin.is_ours, OURS | {"expression"}),
        (origin.is_our_package, OURS),
        (origin.is_plumbing, OURS | {"expression", "stdlib", "importlib", "pytest"}),
        (origin.is_game_or_client, APP | ENGINE | {"expression"}),
        (origin.is_apps, APP),
        (origin.is_apps_own, GAME),
        (origin.acts_for_itself, APP | ENGINE | {"expression", "our core", "our server"}),
        (origin.does_our_own_work, {"our server"}),
    ],
)
def test_each_question_about_a_frame_holds_for_just_these_kinds_of_code(question, kinds):
    for _ in ("worked out", "remembered"):
        assert {kind for kind in CODE if ask(question, kind)} == kinds


def test_generated_code_has_the_role_of_whichever_module_runs_it():
    assert ask(origin.is_apps, "generated")
    assert ask(origin.is_plumbing, function("trio._core", "<string>"))
    assert ask(origin.is_apps, "generated")


def test_code_whose_module_has_no_proper_name_is_the_apps():
    assert ask(origin.is_apps, function(None, HOME / "odd.py"))


def test_a_launcher_is_no_part_of_the_game(monkeypatch):
    monkeypatch.setattr(origin.main_script, "is_launched", True)
    monkeypatch.setattr(origin.main_script, "known_file", str(HOME / "cave.py"))
    launcher = function("__main__", "/tools/bin/launcher")
    assert not ask(origin.is_apps, launcher) and ask(origin.is_game_or_client, launcher)
    assert ask(origin.is_apps, "game")


def test_an_installed_game_owns_the_modules_of_its_package():
    rules = "cave.rules", str(PACKAGES / "cave/rules.py")
    assert not origin.is_apps_module(*rules)
    sys.modules["__main__"].__package__ = "cave"
    assert origin.is_apps_module(*rules)
    assert not ask(origin.is_apps_own, "library")


def test_the_apps_frames_are_picked_out_of_a_stack():
    frames = ask(origin.app_frames, "game", "pygame", "library", "stdlib", "our core")
    assert [x.f_globals["__name__"] for x in frames[:3]] == ["pymunk.space", "__main__", __name__]


def test_the_standard_library_works_for_whoever_called_it():
    assert ask(origin.is_our_doing, "game", "our core", "stdlib", "generated")
    assert not ask(origin.is_our_doing, "our core", "game", "stdlib")
    assert not ask(origin.is_our_doing, "our core", "pygame")


def test_a_call_is_the_games_only_through_the_module_that_is_named():
    def is_games(frame):
        return origin.is_called_by_game(frame, through=random)

    in_random = function("random", random.__file__, scope=vars(random))
    assert ask(is_games, "game", in_random, "our stand-in")
    assert ask(is_games, "pygame", in_random, "our stand-in")
    assert not ask(is_games, "game", "stdlib", in_random, "our stand-in")


def test_what_the_import_system_does_is_told_from_what_a_module_does_on_import():
    assert ask(origin.is_called_by_import, "game", "importlib", "our stand-in")
    assert not ask(origin.is_called_by_import, "importlib", "game", "our stand-in")
    set_data = function(*CODE["importlib"], "set_data")
    assert ask(origin.is_caching_a_module, "game", set_data, "importlib", "our stand-in")
    assert not ask(origin.is_caching_a_module, "game", "importlib", "our stand-in")
    assert not ask(origin.is_caching_a_module, set_data, "game", "our stand-in")


def test_a_probe_of_the_machine_is_told_from_a_side_effect():
    fonts = function("pygame.sysfont", PACKAGES / "pygame/sysfont.py")
    pair, connect = (function("socket", STDLIB / "socket.py", x) for x in ("socketpair", "connect"))
    assert ask(origin.is_probing_the_machine, "game", fonts, "stdlib")
    assert ask(origin.is_probing_the_machine, "game", pair)
    assert not ask(origin.is_probing_the_machine, "game", connect)


def test_a_games_own_files_are_those_that_are_not_installed():
    is_own = origin.own_file_test(HOME)
    assert {kind for kind, (_, file) in CODE.items() if is_own(str(file))} == GAME
    assert is_own("/games/shared/tiles.py")
    # A virtual environment inside the game's folder, and a game whose folder has an engine's name.
    assert not origin.own_file_test(PACKAGES.parents[2])(str(CODE["library"][1]))
    assert origin.own_file_test(Path("/games/pgzero"))("/games/pgzero/cave.py")


def test_an_installed_game_owns_only_the_files_in_its_folder():
    is_own = origin.own_file_test(PACKAGES / "pygame/examples")
    assert is_own(str(CODE["engine's example"][1])) and not is_own(str(CODE["pygame"][1]))


def test_a_class_is_ours_by_its_whole_package_name():
    ours = {kind for kind, (module, _) in CODE.items() if origin.is_our_class(f"{module}.Thing")}
    assert ours == OURS and not origin.is_our_class("crafter_debug_extras.Thing")


def test_the_modules_that_are_listed_by_name_exist():
    """After a move, our own writes would pass for the game's, or the game's for ours."""
    for name in (*origin.STAND_IN_MODULES, *origin.OWN_WORK_MODULES):
        package, _, last = name.rstrip(".").rpartition(".")
        folder = Path(crafter_debug.__file__).parent.joinpath(*package.split(".")[1:])
        assert last in {module.name for module in pkgutil.iter_modules([folder])}, name
