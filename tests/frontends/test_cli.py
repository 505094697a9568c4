"""The command line, against real hosts."""

import csv
import io
import os
import pty
import shlex
import signal
import subprocess
import sys

import pytest
from support import (
    CLI,
    ROOT,
    cli,
    cli_here,
    cli_json,
    cli_json_here,
    eventually,
    picture,
    python,
    strict_json,
)

import crafter_debug as debug
from crafter_debug._cli.main import main
from crafter_debug._format.series import Series, columns, sparkline
from crafter_debug._format.spreadsheet import as_csv


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def arena(start):
    host = start("arena.py", "arena", "paused", stdout=subprocess.DEVNULL)
    with debug.connect() as game:
        game.get("1")  # It has reached its loop.
    return host


@pytest.mark.parametrize("name", main.list_commands(None))
def test_each_verb_has_help_with_examples_that_parse(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "level-1.plan").touch()
    verb = main.get_command(None, name)
    assert f"  crafter-debug {name}" in verb.get_help(
        verb.make_context(name, [], resilient_parsing=True)
    )
    for example in verb.examples:
        verb.make_context(name, shlex.split(example.partition(" < ")[0])[1:]).close()


def test_ls_and_the_choice_of_a_host(start):
    assert (cli("ls").stdout, cli_json("ls")) == ("", [])
    assert "No host is running" in cli("status", status=3).stderr
    first, second = start("arena.py", "one", "paused"), start("arena.py", "two")
    for host in (first, second):
        cli("get", "1", "-i", host.pid)
    rows = [line.split()[:4] for line in cli("ls").stdout.splitlines()]
    assert rows[1] == ["one", first.instance.id, str(first.pid), "paused"]
    assert [(row["name"], row["state"]) for row in cli_json("ls")] == [
        ("one", "paused"),
        ("two", "running"),
    ]
    assert first.instance.token not in cli("ls", "--json").stdout
    refusal = cli("resume", status=3)
    assert "one (id" in refusal.stderr and "two (id" in refusal.stderr and not refusal.stdout
    assert "started paused" in cli("-i", "one", "status").stdout
    chosen = os.environ | {"CRAFTER_DEBUG_INSTANCE": "two"}
    assert cli_json("status", env=chosen)["result"]["name"] == "two"
    assert cli_json("status", "-i", "three", status=3)["error"]["code"] == "not_found"


def test_commands_and_metrics(arena):
    listing = cli("commands").stdout
    assert "spawn(kind: Kind, at: tuple[int, float] = [0, 0], boss: bool = False" in listing
    assert "    Add an enemy." in listing and "Watches: ticks, label" in listing
    assert [line.split()[0] for line in cli("metrics").stdout.splitlines()][:4] == [
        "fps",
        "frame",
        "pump",
        "memory",
    ]


def test_call_takes_values_as_people_type_them(arena):
    assert (
        cli_here("call", "spawn", "Bat", "-3,.5", "true", "007").stdout
        == "['BAT', [-3, 0.5], True, '007']\n"
    )
    typed = cli_json("call", "spawn", "tag=é=mc²", "at=[1, 2]", "kind=giant_slime")
    assert typed["result"] == ["GIANT_SLIME", [1, 2.0], False, "é=mc²"]
    assert cli_here("call", "echo", "-i", "arena", "-inside").stdout == "'-inside'\n"
    assert cli_here("call", "echo", "--", "--json").stdout == "'--json'\n"
    wrong = cli_here("call", "spawn", "dragon", status=1).stderr
    assert "BAT, GIANT_SLIME" in wrong and "spawn(kind: Kind" in wrong
    assert 'raise ValueError("it broke")' in cli_here("call", "boom", status=1).stderr
    assert "--json" in cli_here("call", "echo", "--jsno", status=2).stderr


def test_reading_and_writing(arena):
    assert cli_here("get").stdout == "ticks = 0\nlabel = 'cave'\n"
    assert cli_here("set", "world.speed", "-.5").stdout == "world.speed = -0.5 (was 1.5)\n"
    assert (
        cli_here("get", "world", "--expand").stdout == cli_here("get", "world", "--depth", 6).stdout
    )
    assert cli_here("get", "-world.speed").stdout == "0.5\n"
    partly = cli_here("get", "ticks", "tikcs", status=1)
    assert "ticks = 0" in partly.stdout and "Did you mean ticks" in partly.stderr
    script = "\N{ZERO WIDTH NO-BREAK SPACE}for e in world.enemies:\r\n    print(e.hp)\r\n'é'\r\n"
    assert cli("exec", "-", input=script).stdout == "3\n4\n'é'\n"
    page = cli_here("inspect", "world.enemies", "--limit", 1).stdout
    assert "world.enemies[0]  Enemy  Enemy(hp=3)" in page and "--offset 1" in page
    handle = cli_here("find", "Enemy").stdout.splitlines()[1].split()[0]
    assert cli_here("get", f"{handle} in world.enemies").stdout == "True\n"


def test_a_step_acts_and_reports_in_one_go(arena, tmp_path):
    done = cli_here("step", "--until", "ticks == 5", "--get", "label", "--screenshot", "a.png")
    assert (
        done.stdout == "stepped 5 ticks to tick 5: ticks == 5 holds\n"
        "label = 'cave'\nsaved a.png (8x6, tick 5)\n"
    )
    unmet = cli_json_here("step", 2, "--until", "False", "--screenshot", "a.png", status=1)["error"]
    assert (unmet["code"], unmet["data"]["screenshot"]["path"]) == ("unmet", "a.png")
    assert picture((tmp_path / "a.png").read_bytes()).getpixel((0, 0)) == (7, 0, 0)
    for wrong in (
        ["--screenshot", "missing/a.png"],
        ["--screenshot", "a.jpg"],
        ["-1"],
        ["--timeout", "nan"],
    ):
        cli_here("step", *wrong, status=2)
    assert cli_here("pause").stdout == "already paused at tick 7\n"
    assert cli_here("step", "--ticks", 2).stdout == "stepped 2 ticks to tick 9\n"


def test_a_long_step_shows_progress_on_a_terminal(arena):
    cli_here("set", "world.rate", 200)
    ours, theirs = pty.openpty()
    with (
        os.fdopen(ours, "rb", buffering=0) as screen,
        subprocess.Popen(
            [*CLI, "step", "999999"], stderr=theirs, env=os.environ | {"TERM": "xterm"}
        ) as step,
    ):
        os.close(theirs)
        shown = b""
        while b" left" not in shown:
            shown += screen.read(999)
        assert b"/999999 ticks, about " in shown
        step.send_signal(signal.SIGINT)
        assert step.wait(30) == 130
    eventually(lambda: cli_json_here("status")["result"]["pending"] == 0)


def test_several_hosts_are_stepped_together_and_counted(start, tmp_path):
    server, client = start("arena.py", "server", "paused"), start("arena.py", "../client", "paused")
    both = ["-i", "server", "-i", client.pid]
    done = cli("step", 3, *both, "-i", server.pid, "--screenshot", "s.png")
    assert "server: stepped 3 ticks to tick 3" in done.stdout and done.stdout.endswith(
        "2 of 2 confirmed\n"
    )
    assert {path.name for path in tmp_path.glob("*.png")} == {
        f"s-server-{server.pid}.png",
        f"s-client-{client.pid}.png",
    }
    report = cli_json("resume", *both, "-i", "absent", status=3)
    assert (report["confirmed"], report["of"]) == (2, 3)
    assert [reply.get("paused") for reply in report["replies"]] == [False, False, None]
    cli("get", *both, status=2)


def test_breaks_and_waits(arena):
    assert (
        cli_here("break", "--on-change", "ticks // 4").stdout
        == "break 1: on change of ticks // 4 (now 0)\n"
    )
    assert "cannot be evaluated" in cli_here("break", "--when", "boss.hp < 1").stderr
    assert "break 1: ticks // 4 changed from 0 to 1" in cli_here("step", 99).stdout
    assert cli_here("break", "--list").stdout.splitlines()[1].split()[:2] == ["1", "1"]
    assert "paused" in cli_here("wait", "ticks > 9", "--timeout", "500ms", status=1).stderr
    assert cli_here("break", "remove", 2).stdout == "removed 1 break\n"
    assert "boss" not in cli_here("break", "list").stdout
    assert "--when" in cli_here("break", "ticks > 1", status=2).stderr
    assert cli_here("break", "--remove", "all").stdout == "removed 1 break\n"
    cli_here("resume")
    assert cli_here("wait", "ticks > 9").stdout.startswith("ticks > 9 is True at tick ")


def test_observe_prints_a_line_for_each_item(arena):
    cli("resume")
    lines = cli("observe", "ticks", "--count", 3, "--json").stdout.splitlines()
    ticks = [strict_json(line)["item"]["values"]["ticks"] for line in lines]
    assert len(ticks) == 3 and ticks == sorted(set(ticks))


def test_trace_summarises_and_writes_its_files(arena, tmp_path):
    done = cli(
        "trace", "ticks", "(ticks, label)", "--ticks", 8, "--csv", "t.csv", "--plot", "t.png"
    )
    assert "▁▂▃▄▅▆▇█  min 1  max 8  last 8" in done.stdout
    rows = list(csv.reader((tmp_path / "t.csv").read_text().splitlines()))
    assert (len(rows), rows[-1][0], rows[-1][2:]) == (9, "8", ["8", "8", "cave"])
    colours = {colour for _, colour in picture((tmp_path / "t.png").read_bytes()).getcolors(10**6)}
    assert {(0x25, 0x63, 0xEB), (0xD9, 0x77, 0x06), (0x05, 0x96, 0x69)} <= colours


def test_odd_series_can_be_summarised_and_plotted(arena, tmp_path):
    exprs = [
        "None",
        "float('nan')",
        "10**400",
        "1 / (ticks - 2)",
        "ticks * 1e-320",
        "[0] * ticks",
        "world",
    ]
    done = cli_here("trace", *exprs, "--ticks", 3, "--plot", "t.png", "--csv", "t.csv")
    assert "raised on 1 tick" in done.stderr and "(1 gap)" in done.stdout
    cli_here("trace", "ticks", "--ticks", 1, "--plot", "t.png")
    assert picture((tmp_path / "t.png").read_bytes()).size == (960, 194)


def test_text_in_a_csv_stays_text():
    texts = ["=1+1", "+1", "-x", "@a", "\t=1", " =1", "007", "TRUE", "a;=1"]
    series = [Series("-x", [*texts, "plain, é", -3, 2**60])]
    rows = list(csv.reader(as_csv(range(12), range(12), series).decode().splitlines()))
    assert [row[2] for row in rows] == [
        *["'-x", "'=1+1", "'+1", "'-x", "'@a", "'\t'=1", "' =1", "'007", "'TRUE", "a;'=1"],
        *["plain, é", "-3", f"'{2**60}"],
    ]


def test_text_that_begins_with_a_letter_stays_text_too():
    def cell(text):
        return list(csv.reader(io.StringIO(as_csv([1], [1], [Series("v", [text])]).decode())))[1][2]

    dates = ["March 5", "MAR1", "Sept-2", "jan/2020", "Monday, March 5, 2001", "März 5", "март 5"]
    for text in [*dates, "TRUE ", "wahr", "USD 5", "R$ 1,50", "kr 5", "PM 3:00", "5%", "1:30"]:
        assert cell(text) == f"'{text}"
    for text in ["March", "marker 5", "level 2", "p1.x", "pos[0]", "[1, 2]", "a; b", "март", ""]:
        assert cell(text) == text
    assert cell("a;007\tMay 1\n=1") == "a;'007\t'May 1\n'=1"


def test_a_sparkline_shows_a_one_tick_spike():
    assert sparkline([0.0] * 500 + [9.0] + [0.0] * 499, 4) == "▁▁█▁"
    assert [each.name for each in columns({"p": [{"x": 1}, None], "q": [[1], [1, 2]]})] == [
        "p.x",
        "q",
    ]


def test_the_hosts_text_cannot_reach_the_terminal_as_control_sequences(start):
    evil = "a\x1b]0;x\x07\x9b2J\r\u202eb"
    start("arena.py", evil, "paused", stdout=subprocess.DEVNULL)
    with debug.connect() as game:
        game.exec(f"debug.log({evil!r} + '\\n    9 forged'); world.label = {evil!r}")
        game.pause(evil)
    shown = [
        cli(*args)
        for args in (["log"], ["ls"], ["status"], ["get"], ["exec", "print(label)"], ["screenshot"])
    ]
    shown.append(cli("exec", "raise ValueError(label)", status=1))
    for done in shown:
        assert (done.stdout + done.stderr).replace("\n", "").isprintable()
    assert "a\\x1b]0;x\\x07\\x9b2J\\r\\u202eb\n      |     9 forged" in shown[0].stdout


def test_log_follows_until_the_host_closes(arena):
    cli_here("exec", "debug.log('old')")
    with subprocess.Popen(
        [*CLI, "log", "-f", "--last", "1"], stdout=subprocess.PIPE, text=True
    ) as log:
        assert "exec" in log.stdout.readline()
        cli_here(
            "exec", "sys.stdout.write('from the game\\n'); debug.log('bad', severity='error', hp=0)"
        )
        assert cli_here("log", "--severity", "ERROR", "--since", 2).stdout.endswith(
            "error    bad hp=0\n"
        )
        cli_here("quit")
        assert "stdout   from the game" in log.stdout.read()
    assert log.returncode == 0


def test_screenshots_do_not_overwrite_each_other_unasked(arena, tmp_path):
    cli_here("screenshot")
    cli_here("screenshot", "--region", "0,0,4,2", "--scale", 2)
    assert picture((tmp_path / "arena-0.png").read_bytes()).size == (8, 6)
    assert picture((tmp_path / "arena-0-2.png").read_bytes()).size == (8, 4)
    cli_here("screenshot", "--region", "1,2", status=2)


def test_a_stuck_host_is_explained_and_can_be_forced_to_quit(arena):
    assert "in hang" in cli("call", "hang", "--timeout", 0.5, status=5).stderr
    assert "arena.py:" in cli("get", "1", "--timeout", 0.6, status=4).stderr
    assert "stalled" in cli("status").stdout
    assert "threading.Event().wait()" in cli("stack").stdout
    assert cli("quit", "--force").stdout == "arena has quit\n"
    assert arena.popen.wait(30) == 0 and not arena.instance.descriptor_path.exists()


def test_quit_says_when_the_loop_ignores_it(start):
    start("arena.py", "arena", "deaf")
    assert "quit --force" in cli("quit").stderr


def test_status_never_loads_trio(arena):
    heavy = {"trio", "rich", "PIL", "msgspec"}
    if hasattr(os, "memfd_create"):  # Otherwise it takes psutil to tell that a host lives.
        heavy.add("psutil")
    python(
        "import sys; from crafter_debug._cli.main import main\n"
        "try: main(['status'])\n"
        f"finally: assert not {heavy} & set(sys.modules)"
    )


def test_the_demo_runs_and_leaves_its_pictures(tmp_path):
    subprocess.run([sys.executable, ROOT / "examples/demo.py"], check=True, capture_output=True)
    assert picture((tmp_path / "demo-output/cave.png").read_bytes()).size == (800, 450)
    assert (tmp_path / "demo-output/jump.png").exists()


def test_the_windowless_example_takes_steps(start):
    start(ROOT / "examples/orbits.py")
    step = cli_json("step", 5_000, "--get", "drift")
    assert step["tick"] == 5_000 and 0 < abs(step["result"]["values"]["drift"]) < 0.01
