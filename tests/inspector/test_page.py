"""The inspector's page, in Chromium, on real games."""

import re
import signal

import pytest
from support import GAMES, OFTEN, ROOT, RULES, edit, eventually, line, picture, write_game

import crafter_debug as debug

pytestmark = pytest.mark.browser
PAINTER = GAMES / "painter.py"


def in_turn(ask, *args, **named):
    """Asks about the past beside the page, which may be using all of the game's replays."""

    def attempt():
        try:
            return [ask(*args, **named)]
        except debug.DebugError as error:
            if "replays" not in error.data:
                raise
            return None

    return eventually(attempt)[0]


def same_picture(page, game, tick):
    wanted = picture(in_turn(game.screenshot, tick=tick, overlay=[]).png).convert("RGBA")
    return page.pixels("The game's picture") == wanted.tobytes()


def test_a_glitch_is_traced_to_its_line_with_the_mouse(launch_game, open_page):
    game = launch_game(PAINTER, env=OFTEN)
    game.step(60)
    page = open_page()
    page.is_at(60)

    page.mouse.move(*page.point_on("Film", 50))
    page.mouse.down()
    page.mouse.move(*page.point_on("Film", 20), steps=5)
    page.mouse.up()
    page.is_at(20)
    assert same_picture(page, game, 20)
    page.shows(page.value("turn"), "20")
    page.shows(page.tab.locator(".legend"), "changed since tick 19")
    page.shows(page.tab.locator(".line.changed .name"), ["turn"])

    page.mouse.click(*page.point_in_picture(22, 6))
    page.shows(page.draws.first, "name='low'")
    page.shows(page.line, "# coin")
    page.shows(page.value(".rect"), "[1020, 2, 10, 10]")
    page.row(".rect").click()
    page.shows(page.row(".rect[1]"), "y2")
    page.is_at(20)
    page.act_on(".rect", "Pin")
    page.shows(pinned := page.tab.get_by_test_id("pinned"), "[1020, 2, 10, 10]")
    page.keep_picture("pick")

    page.act_on(".rect", "Why?")
    page.shows(page.card, "Thing.rect went from [1020, 10, 10, 10] to [1020, 2, 10, 10] in tick 8")
    page.shows(page.line, "# the fault")
    page.is_at(8)
    page.keep_picture("why")
    page.button("A tick earlier").click()
    page.is_at(7)
    page.shows(pinned, "[1020, 10, 10, 10]")
    assert same_picture(page, game, 7)
    assert (game.status()["tick"], game.status()["generation"]) == (60, 0)

    page.button("Go on from here").click()
    page.shows(page.banner, "The game was rewound.It will do again what it did, up to tick 60")
    page.shows(page.caption, "Now, tick 7")
    assert game.status()["tick"] == 7
    page.keep_picture("rewound")
    page.enter("Tick", "40")  # What it will do again can be looked at too.
    page.is_at(40)
    page.mouse.click(*page.point_in_picture(22, 6))
    page.shows(page.value(".rect"), "[1020, 2, 10, 10]")
    page.button("Back to now").click()
    page.is_at(7)
    page.shows(page.tab.locator(".line.group"), ["Picked, as recorded for tick 7"])
    page.shows(page.value(".rect"), "[1020, 10, 10, 10]")
    page.act_on("turn", "Edit")
    page.enter("New value of turn", "100")
    page.shows(page.tab.locator("#timeline"), re.compile("of 7(?!\\d)"))
    assert game.get("turn") == 100


def test_it_works_by_keyboard_alone_and_in_a_light_theme(launch_game, open_page):
    game = launch_game(PAINTER, env=OFTEN)
    game.step(12)
    game.mark("odd")
    game.step(8)
    page = open_page(theme="light")
    press = page.keyboard.press
    page.is_at(20)
    press(".")
    page.is_at(21)
    press("ArrowLeft")
    page.is_at(20)
    press("[")
    page.is_at(12)

    def tab_to(part):
        for _ in range(40):
            press("Tab")
            if part.evaluate("part => part === document.activeElement"):
                return
        raise AssertionError(f"Tab does not reach {part}")

    tab_to(page.view)
    for key in ["Shift+ArrowLeft"] * 5 + ["Shift+ArrowUp"] * 4 + ["ArrowRight", "ArrowDown"] * 5:
        press(key)
    press("Enter")
    page.shows(page.tab.locator("#pixel"), "Pixel 25, 5 at tick 12")
    page.shows(page.draws.first, "name='low'")

    press("/")
    page.keyboard.type("HITB")
    page.shows(page.tab.locator(".line.group"), ["Matches"])
    page.shows(page.value("ghost.hitbox"), "[1052, 12, 6, 6]")
    page.keep_picture("search")
    page.enter("Search the state", "len(coins) + coins.pop().rect.x")
    page.shows(page.notices, "Use the Console for coins.pop(…).")
    page.enter("Search the state", "coins[0].rect.y")
    page.shows(page.value("coins[0].rect.y"), "2")
    page.is_at(12)
    for key in ("ArrowDown", "ArrowDown", "w"):
        press(key)
    page.shows(page.card, "coins[0].rect.y went from 10 to 2 in tick 8")
    press("?")
    page.shows(page.tab.get_by_role("dialog"), "Keyboard shortcuts")
    page.keep_picture("shortcuts")
    press("Escape")
    press("End")
    page.is_at(21)
    press(" ")
    page.shows(page.state, "running")
    page.shows(page.caption, "Live")


def test_outlines_are_the_pages_own_and_the_past_plays_back(launch_game, open_page):
    game = launch_game(PAINTER, env=OFTEN)
    game.step(70)
    page = open_page()
    page.is_at(70)
    page.enter("Outline an expression", "ghost")
    page.shows(outlines := page.tab.get_by_test_id("outlines"), "ghost")
    assert same_picture(page, game, 70)  # They are not in its pixels.
    eventually(lambda: len(set(page.pixels("Film"))) > 20)

    page.enter("Tick", "2")
    page.is_at(2)
    page.cursor.evaluate(
        """cursor => new MutationObserver(() => seen.push(cursor.ariaValueNow))
        .observe(cursor, {attributeFilter: (window.seen = [], ["aria-valuenow"])})"""
    )
    page.button("Play back").click()
    page.shows(page.caption, "Now, tick 70")
    seen = [*map(int, page.tab.evaluate("seen"))]
    assert seen == sorted(seen) and {*seen} - {2, 70}
    page.enter("Tick", "30")
    page.is_at(30)
    page.shows(outlines, "ghost")
    assert same_picture(page, game, 30)
    for _ in range(3):
        page.button("Zoom in").click()
    page.keep_picture("zoomed")
    assert page.view.locator("canvas").evaluate("c => getComputedStyle(c).imageRendering") == (
        "pixelated"
    )


LISTENER = """
for event in pygame.event.get([pygame.KEYDOWN, pygame.KEYUP, pygame.MOUSEBUTTONDOWN]):
    heard.append(event.pos if "pos" in event.dict else pygame.key.name(event.key))
"""


def test_the_game_is_played_from_the_page(launch_game, open_page, tmp_path):
    game = launch_game(write_game(tmp_path / "game.py", LISTENER, "heard = []"))
    page = open_page()
    page.is_at(0)
    page.button("Take control").click()
    page.shows(page.state, "running")
    page.keyboard.press("Space")
    game.wait("len(heard) == 2")
    page.mouse.click(*page.point_in_picture(5, 20))
    game.wait("len(heard) == 3")
    page.keyboard.down("ArrowLeft")
    game.wait("pygame.key.get_pressed()[pygame.K_LEFT]")
    assert game.get("heard") == ["space", "space", [5, 20], "left"]
    eventually(lambda: any(page.pixels("Input")))
    page.keep_picture("playing")
    page.keyboard.press("Shift+Escape")
    game.wait("not any(pygame.key.get_pressed()[x] for x in (pygame.K_LEFT, pygame.K_LSHIFT))")
    page.tab.get_by_label("Speed").select_option("0.25")
    eventually(lambda: game.speed() == 0.25)

    page.button("Take control").click()
    page.keyboard.down("a")
    game.wait("pygame.key.get_pressed()[pygame.K_a]")
    page.server.kill()
    game.wait("not pygame.key.get_pressed()[pygame.K_a]")
    page.shows(page.banner, "The page has lost its server.")
    page.keep_picture("disconnected")


def test_a_click_on_a_slow_tick_shows_its_profile(launch_game, open_page, tmp_path):
    setup = "def find_path():  # path\n    return sum(range(5_000_000))"
    launch_game(write_game(tmp_path / "game.py", "if n == 9: find_path()", setup)).step(20)
    page = open_page()
    page.is_at(20)

    def is_timed():
        for tick in (8.4, 8.5):
            page.mouse.move(*page.point_on("Work", tick))
        return "Tick 9 took" in page.tab.get_by_role("tooltip", include_hidden=True).text_content()

    eventually(is_timed)
    page.mouse.click(*page.point_on("Work", 8.5))
    page.shows(report := page.tab.get_by_role("tabpanel", name="Profile"), "Tick 9 took")
    page.is_at(9)
    page.keep_picture("profile")
    page.button("find_path", report).click()
    page.shows(page.line, "# path")


def test_commands_watches_the_console_and_the_log(launch_game, open_page):
    game = launch_game(ROOT / "examples/cave.py", seed=1)
    game.step(30)
    page = open_page()
    page.is_at(30)
    enemies = game.get("enemies")
    spawn = page.open_tab("Commands").get_by_role("form", name="spawn")
    spawn.get_by_label("kind").select_option(index=1)
    spawn.get_by_label("x").fill("far")
    page.button("Call", spawn).click()
    page.shows(spawn, "x: ")
    page.keep_picture("commands")
    spawn.get_by_label("x").fill("300")
    page.button("Call", spawn).click()
    page.shows(page.value("enemies"), str(enemies + 1))
    assert game.get("world.enemies[-1].pos.x") == 300

    page.act_on("score", "Pin")
    page.shows(pinned := page.tab.get_by_test_id("pinned"), "0")
    page.act_on("score", "Edit")
    page.enter("New value of score", "1200")
    page.shows(page.value("score"), "1200")
    page.shows(pinned, "1200")
    console = page.open_tab("Console")
    page.enter("Python", "n = 6; print('hello', n * 7)")
    page.shows(console, "hello 42")
    page.enter("Tick", "10")
    page.shows(page.caption, "The next picture, from tick 30")  # A step draws only at its end.
    page.shows(page.state_caption, "After tick 10")
    page.enter("Python", "world.age, score")
    page.shows(console, "[10, 0]")
    page.enter("Python", "score = 1")
    page.shows(console, "The past can only be read.")
    page.keep_picture("console")

    log = page.open_tab("Log")
    page.keep_picture("log")
    log.get_by_label("Filter the log").fill("SCORE")
    page.shows(log.locator(".entry"), ["1200"])
    page.button("30", log).click()
    page.is_at(30)
    assert game.get("score") == 1200


def test_breakpoints_a_stall_and_a_crash(launch_game, open_page):
    game = launch_game(RULES)
    game.step(2)
    page = open_page()
    page.shows(page.line, "# flip")
    page.tab.locator(f"#source-{line('call')} .number").click()
    page.shows(page.tab.locator(".chip.break"), f"rules.py:{line('call')}")
    page.button("Resume").click()
    page.shows(page.line, "# call")
    page.shows(page.value("self"), "name='first'")
    page.keep_picture("breakpoint")
    for way, mark in [("Into", "# speed"), ("Next", "# return")]:
        page.button(way).click()
        page.shows(page.line, mark)
    page.shows(page.value("speed"), "2")
    page.shows(page.state_caption, "In tick 3")
    page.act_on("speed", "Why?")
    page.shows(page.tab.locator("#details"), "is a local variable of a call of drop")
    page.button("Close the answer").click()
    page.tab.get_by_role("group", name="Stack").get_by_text("main").click()
    page.shows(page.line, "# update")
    page.shows(page.value("n"), "3")
    page.button(f"Remove the break rules.py:{line('call')}").click()
    eventually(lambda: game.breaks() == [])

    game.step()
    game.set("fault", "hang")
    game.resume()
    page.shows(page.banner, f"The game is stalled.It is at rules.py:{line('hang')}, in main.")
    page.keep_picture("stalled")
    page.button("Stop it at its line").click()
    page.shows(page.line, "# hang")
    page.act_on("fault", "Edit")
    page.enter("New value of fault", "crash")
    page.shows(page.value("fault"), "'crash'")
    page.button("Resume").click()
    page.shows(page.banner, "The game crashed in tick")
    page.shows(page.card, "ZeroDivisionError")
    page.shows(page.line, "# crash")
    page.shows(page.value("first"), "name='first'")
    page.keep_picture("crash")


TWO_SELVES = """
import pygame
class Enemy:
    hp = 3
    def update(self, n):
        self.hp = 3 - n // 2  # hurt
        1 / (n - 6)
class Game:
    def run(self):
        self.hp, enemy, n = 0, Enemy(), 0
        while not pygame.event.get(pygame.QUIT):
            pygame.display.flip()
            n += 1
            self.hp = min(n, 3)  # healed
            enemy.update(n)
pygame.init()
pygame.display.set_mode((32, 32))
Game().run()
"""


def test_why_means_the_row_that_is_shown_where_its_name_means_another_now(
    launch_game, open_page, tmp_path
):
    (script := tmp_path / "game.py").write_text(TWO_SELVES)
    with pytest.raises(debug.DebugError, match="ZeroDivisionError"):
        launch_game(script).step(10)
    page = open_page()
    page.shows(page.value("self"), "Enemy")
    page.enter("Tick", "5")
    page.is_at(5)
    page.shows(page.value("self"), "Game")
    page.row("self").click()
    page.shows(page.value("self.hp"), "3")
    page.is_at(5)
    page.act_on("self.hp", "Why?")
    page.shows(page.card, "self.hp went from 2 to 3 in tick 3")
    page.shows(page.line, "# healed")


def test_a_pin_keeps_its_meaning_at_a_breakpoint(launch_game, open_page, tmp_path):
    (script := tmp_path / "game.py").write_text(TWO_SELVES.replace("1 / (n - 6)", "pass"))
    game = launch_game(script)
    game.step(4)
    page = open_page()
    page.is_at(4)
    page.enter("Search the state", "self.hp")
    page.shows(page.value("self.hp"), "3")
    page.is_at(4)
    page.act_on("self.hp", "Pin")
    page.shows(pinned := page.tab.get_by_test_id("pinned"), "3")
    game.add_break(at=f"{script}:{line('hurt', script)}", condition="n == 9")
    game.resume(wait=True)
    page.shows(page.value("self.hp"), "-1")  # The row is about the call that is under way.
    page.button("Why?", page.tab.locator(".pin")).click()
    page.shows(page.card, "self.hp went from 2 to 3 in tick 3")
    page.shows(page.line, "# healed")
    page.button("Step").click()
    page.enter("Tick", "7")
    page.is_at(7)
    page.shows(pinned, re.compile("^3$"))


def test_a_line_that_has_moved_is_not_marked_in_its_old_place(launch_game, open_page, tmp_path):
    script = write_game(tmp_path / "game.py", "hit()", "hp = [9]\ndef hit():\n    hp[0] -= 1")
    game = launch_game(script)
    game.step(3)
    page = open_page()
    page.shows(code := page.tab.locator(".code"), "hp[0] -= 1")
    edit(script, "    hp[0] -= 1", "    'new'\n    hp[0] += 0")
    game.reload()
    game.step(2)
    page.shows(code, "hp[0] += 0")
    page.is_at(5)
    page.act_on("hp", "Why?")
    page.shows(
        page.tab.locator("#details"), "The file has been edited since. Line 6 was: hp[0] -= 1"
    )
    assert page.line.count() == 0


NO_PICTURE = """
import time, crafter_debug as debug
ticks = 0
with debug.Session("arena"):
    while True:
        time.sleep(0.01)
        debug.pump()
        ticks += debug.advance()
"""


def test_hosts_come_and_go(open_page, launch_game, start, bounce, tmp_path):
    page = open_page()
    page.shows(chooser := page.tab.locator("#chooser"), "No game is running")
    page.keep_picture("nothing")
    game = launch_game(RULES, record=False)
    page.is_at(0)
    page.act_on("n", "Why?")
    page.shows(page.card, "This game has no tape.")
    page.keep_picture("no-tape")
    game.quit(force=True)
    page.shows(page.banner, "The game has ended.")
    page.keep_picture("ended")
    launch_game(RULES).step(3)
    page.is_at(3)
    page.shows(page.value("n"), "3")

    (script := tmp_path / "arena.py").write_text(NO_PICTURE)
    arena = start(script)
    page.tab.reload()
    page.shows(chooser, "Choose a game")
    page.keep_picture("chooser")
    chooser.get_by_text("arena").click()
    page.shows(page.view, "This host has no picture.")
    page.shows(page.value("ticks"), re.compile(r"\d"))
    page.act_on("ticks", "Pin")
    page.shows(page.tab.get_by_test_id("pinned"), re.compile(r"\d"))
    page.keep_picture("no-picture")
    arena.suspend()
    page.shows(page.banner, "Its process is suspended")
    arena.popen.send_signal(signal.SIGCONT)
    page.shows(page.state, "running")

    native = start(bounce)
    page.tab.get_by_label("Game", exact=True).select_option(native.instance.id)
    page.shows(page.caption, "Live")
    page.shows(page.tab.locator(".code"), "No source")
    page.shows(page.open_tab("Commands"), "Call")
    page.keep_picture("c-host")


MARKUP = "<img src=x onerror=alert(1)><b>"


def test_the_games_text_stays_text_and_ten_thousand_sprites_come_in_pages(
    launch_game, open_page, tmp_path
):
    setup = f"""
        text = {MARKUP!r}
        table = {{text: text}}
        print(text, "\\x1b[2J\\u202e")
        sprites = [pygame.sprite.Sprite() for _ in range(10_000)]
    """
    launch_game(write_game(tmp_path / f"{MARKUP}.py", setup=setup)).step(2)
    page = open_page()
    page.shows(page.value("text"), MARKUP)
    page.row("table").click()
    page.shows(page.tab.locator('.line[aria-level="3"] .name'), MARKUP)
    page.shows(page.tab.locator(".code"), MARKUP)
    page.shows(page.open_tab("Log"), MARKUP + " \\x1b[2J\\u202e")
    assert page.tab.locator("b, img:not([src='icon.svg'])").count() == 0

    page.row("sprites").click()
    page.shows(pages := page.tab.locator(".line.pages"), "1 to 100 of 10,000")
    page.button("Next page").click()
    page.shows(pages, "101 to 200 of 10,000")
    page.shows(page.value("sprites[100]"), "Sprite")
    assert page.tab.get_by_role("treeitem").count() < 120


def test_side_effects_are_repeated_only_with_consent(launch_game, open_page, tmp_path):
    tick = f"if n == 2: os.system('echo ran >> {tmp_path / 'runs'}')"
    launch_game(write_game(tmp_path / "game.py", tick), checkpoints=False).step(5)
    page = open_page()
    page.is_at(5)
    page.enter("Tick", "3")
    page.shows(panel := page.tab.locator("#picture"), "would do them for real")
    page.keep_picture("consent")
    assert (tmp_path / "runs").read_text() == "ran\n"
    page.button("Allow side effects", panel).click()
    page.is_at(3)
    page.shows(page.value("n"), "3")


def test_a_game_that_we_did_not_write(launch_game, open_page):
    game = launch_game(module="pygame.examples.aliens", seed=1)
    game.play("wait 20\nhold right 15\ntap space\nhold left 30\nwait 40")
    page = open_page()
    page.enter("Tick", "50")
    page.is_at(50)
    page.mouse.click(*page.point_in_picture(*in_turn(game.get, "player.rect.center", tick=50)))
    page.shows(page.draws.first, "Player")
    page.shows(page.value(".rect"), str(in_turn(game.get, "player.rect", tick=50)))
    page.is_at(50)
    page.act_on(".rect", "Why?")
    page.shows(page.line, "self.rect.")
    page.shows(page.card, "in tick 50")
    page.keep_picture("aliens")
