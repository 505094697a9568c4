"""Events that the game's other threads post."""

import os

from support import OFTEN, cli, replay, write_game

DATA = """[
    [4, (2, [])], {"a": {1, 2}, (1, 2): frozenset([b"x"]), 3: {"window": 0}}, {}, (), set(),
    2**70, -0.0, True, bytearray(b"y"),
]"""
SETUP = f"""
    import threading
    got, data = [], {DATA.replace(chr(10), " ")}
    def post(name, **attributes):
        pygame.event.post(pygame.event.Event(pygame.USEREVENT, name=name, **attributes))
    def post_from_a_thread(name, **attributes):
        thread = threading.Thread(target=post, name=str(name), args=[name], kwargs=attributes)
        thread.start(), thread.join()
    def is_due(name):
        return f"{{name}}@{{n}}" in os.environ["POSTS"].split()
"""


def posts(text):
    return os.environ | {"POSTS": text}


def test_containers_are_on_the_tape_and_other_objects_are_waited_for(tmp_path):
    turn = """
        if is_due("data"): post_from_a_thread("data", value=data)
        if is_due("image"): post_from_a_thread("image", value=[pygame.Surface((3, 2))])
        if is_due("late"):
            threading.Timer(0.2, post, ["image"], {"value": [pygame.Surface((3, 2))]}).start()
        take = pygame.event.get if n % 2 else lambda: iter(pygame.event.poll, NOTHING)
        for event in take():
            if event.type == pygame.USEREVENT:
                print(n, event.value if event.name == "data" else event.value[0].get_size())
    """
    setup = SETUP + "    NOTHING = pygame.event.Event(pygame.NOEVENT)"
    script, tape = write_game(tmp_path / "game.py", turn, setup, ticks=9), tmp_path / "run.tape"
    run = cli(
        "run", "--headless", "--record", tape, script, env=posts("data@2 data@3 image@5 image@6")
    )
    assert run.stdout.splitlines() == [f"2 {eval(DATA)}", f"3 {eval(DATA)}", "5 (3, 2)", "6 (3, 2)"]
    assert replay(tape, script, env=posts("image@1 late@6 data@7")).stdout == run.stdout
    failed = replay(tape, script, env=posts(""), status=1).stderr
    assert "tick 5" in failed and "a list in `value`, which a tape cannot hold" in failed


def test_after_a_rewind_the_game_gets_each_event_once(launch_game, tmp_path):
    """With the file, one thread is early, one is late, and one posts another value."""
    turn = """
        got += [f'{event.name[0]}{n}' for event in pygame.event.get(pygame.USEREVENT)]
        if n == 1: post_from_a_thread(["d"], stamp=os.path.exists("again"))
        for name, tick in zip("abc", (2, 9, 5) if os.path.exists("again") else (8, 3, 5)):
            if n == tick: post_from_a_thread([name], image=screen if name == "c" else None)
    """
    script = write_game(tmp_path / "game.py", turn, SETUP)
    game = launch_game(script, env=OFTEN, cwd=tmp_path)
    got = ["d2", "b4", "c6", "a9"]
    assert game.step(12, get="got").values["got"] == got
    assert game.seek(5)["checkpoint"] == 5  # with "c" in the queue
    assert game.step(7, get="got").values["got"] == got
    (tmp_path / "again").touch()
    assert game.seek(4)["checkpoint"] == 0
    game.exec("pass")
    assert game.step(8, get="got").values["got"] == ["d2", "b4", "a5", "c6"]
