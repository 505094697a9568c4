"""Verbs about the session itself."""

from __future__ import annotations

import textwrap
from typing import Any

import click

from .._discovery.folder import descriptor_folder
from .._discovery.search import survey
from .._format.rendering import count, timeline_line
from .._protocol.choices import SEVERITIES
from . import terminal
from .line_verbs import say_lines
from .remote import Remote
from .terminal import place
from .verb import json_option, local_verb, verb

_SEVERITY_COLOURS = {"warning": "yellow", "error": "red", "critical": "red"}
_SECONDS_TO_QUIT = 2.0
_MOST_MARKS = 10


@local_verb("ls")
@json_option
def ls(as_json: bool) -> None:
    """List the running games. Other verbs take a name, id or pid from this list with -i."""
    from .._client.listing import listing  # The other verbs here need no `Client`.

    running, out_of_reach = survey()
    rows = listing(running)
    for host in out_of_reach:
        terminal.note(f"{host} is announced from another machine or sandbox, and out of reach.")
    if as_json:
        terminal.say_json(rows)
    elif rows:
        keys = ("name", "id", "pid", "state", "frame", "tick", "fps")
        cells = [["-" if row[key] is None else row[key] for key in keys] for row in rows]
        terminal.say(terminal.table([[key.upper() for key in keys], *cells]))
    elif not out_of_reach:
        terminal.note(f"No host is running: {descriptor_folder()} names none.")


@verb("status", "status -i cave --json")
def status(host: Remote) -> None:
    """Show whether the game runs, which tick it is at, and why it stopped.

    After a crash it also shows the traceback. It works while the game is stuck.
    """
    now = host.ask("status")
    state = now["state"]
    if state in ("starting", "stalled"):
        state += f": no pump for {now['since_pump']:.1f} s"
    rows = [
        ["host", f"{now['name']} (id {now['id']}, pid {now['pid']}, port {now['port']})"],
        ["state", state + (", asked to quit" if now["quit_requested"] else "")],
        *([["stop", now["stop"]["message"]]] if now["stop"] else []),
        *([["at", place(now["at"])]] if now["at"] else []),
        *([key, now[key]] for key in ("notice", "engine") if now[key]),
        *([["speed", now["speed"]]] if now["speed"] not in (None, 1) else []),
        *_tape_rows(now),
        *_checkpoint_rows(now.get("checkpoints")),
        *_mark_rows((now["tape"] or {}).get("marks", [])),
        ["frame", now["frame"]],
        ["tick", now["tick"]],
        ["fps", now["fps"]],
        *([["breaks", now["break_count"]]] if now["break_count"] else []),
        *([key, now[key]] for key in ("queued", "pending", "overrunning") if now[key]),
    ]
    host.say(terminal.table(rows))
    say_lines(host, now["stop"])
    if now["state"] == "crashed":
        host.say(f"\n{now['stop']['traceback'].rstrip()}")


def _tape_rows(now: dict[str, Any]) -> list[list[str]]:
    if (tape := now["tape"]) is None:
        return []
    doing = f"following it, to tick {tape['last_tick']}" if tape["following"] else "recording"
    if tape.get("stopped"):
        doing = f"stopped at tick {tape['last_tick']}: {tape['stopped']}"
    rows = [["tape", f"{tape['path']} ({doing})"]]
    if tape["diverged"] and (now["stop"] or {}).get("reason") != "diverged":
        rows.append(["diverged", tape["diverged"]["message"]])
    if tape.get("old_tape"):
        rows.append(["branched from", tape["old_tape"]])
    if tape["overlaid"]:
        rows.append(["in the sandbox", ", ".join(tape["overlaid"])])
    return rows + ([["generation", now["generation"]]] if now["generation"] else [])


def _checkpoint_rows(kept: dict[str, Any] | None) -> list[list[str]]:
    if kept is None:
        return []
    text = f"{kept['count']}, in {kept['bytes'] / 2**20:.1f} MiB" if kept["count"] else "none"
    if kept["reason"]:
        text += f"{'; no new one' if kept['count'] else ''}: {kept['reason']}"
    return [["checkpoints", text]]


def _mark_rows(marks: list[dict[str, Any]]) -> list[list[str]]:
    rows = [
        ["mark", f"tick {mark['tick']}" + f": {mark['text']}" * bool(mark["text"])]
        for mark in marks[-_MOST_MARKS:]
    ]
    if earlier := len(marks) - len(rows):
        rows.insert(0, ["mark", f"... {earlier:,} earlier, which --json has"])
    return rows


@verb("commands")
def commands(host: Remote) -> None:
    """List the commands, watches and objects that the game has registered.

    A command is a function that you can run with `call`. A watch is a named value for `get`. A game
    that registers nothing can still be read with `get` and `locals`.
    """
    offer = host.ask("describe")
    for command in offer["commands"]:
        host.say(command["signature"], "cyan")
        if command["doc"]:
            host.say(textwrap.indent(command["doc"], "    "))
    if not offer["commands"]:
        host.say("No commands. A game registers one with @crafter_debug.command.")
    watches = [each["name"] + " (writable)" * each["writable"] for each in offer["watches"]]
    for title, names in (("Watches", watches), ("Roots", offer["roots"])):
        if names:
            host.say(f"\n{title}: {', '.join(names)}")


@verb("metrics")
def metrics(host: Remote) -> None:
    """Show the frame rate, frame times and memory use.

    The row `pump` is the time that the debugger itself takes in a frame.
    """
    figures = host.ask("metrics")
    rows = [["fps", figures["fps"]]]
    for name in ("frame", "pump"):
        if spread := figures[f"{name}_ms"]:
            rows.append([name, "  ".join(f"{key} {ms:.3f} ms" for key, ms in spread.items())])
        elif name == "frame":
            rows.append([name, "none has run outside a pause"])
    rows.append(["memory", f"{figures['memory_bytes'] / 2**20:.1f} MiB"])
    rows.append(["over", count(figures["frames"], "frame")])
    host.say(terminal.table(rows))


@verb("stack")
@click.option(
    "--all", "everything", is_flag=True, help="Include the debugger's own threads and stack frames."
)
def stack(host: Remote, everything: bool) -> None:
    """Show the call stack of every thread. It works while the game is stuck."""
    for thread in host.ask("stack")["threads"]:
        if thread["debugger"] and not everything:
            continue
        role = " (owns the app)" if thread["owner"] else ""
        host.say(f"{thread['name']}{role}, innermost first:", "cyan")
        for frame in thread["frames"]:
            if frame["debugger"] and not everything:
                continue
            number = "" if frame["stack_frame"] is None else f"#{frame['stack_frame']} "
            host.say(
                f"  {number}{place(frame)}" + f"\n      {frame['source']}" * bool(frame["source"])
            )
        if thread["omitted"]:
            host.say(f"  ... {count(thread['omitted'], 'more frame')}")


@verb("log --last 20", "log --follow --severity warning")
@click.option("-f", "--follow", is_flag=True, help="Keep printing new entries, until Ctrl-C.")
@click.option(
    "--since", type=click.IntRange(0), metavar="SEQ", help="Only the entries after number SEQ."
)
@click.option("--last", type=click.IntRange(0), metavar="N", help="Only the last N entries.")
@click.option(
    "--severity",
    type=click.Choice(SEVERITIES, case_sensitive=False),
    help="Only entries this severe or worse.",
)
def log(host: Remote, follow: bool, **filters: Any) -> None:
    """Show the timeline: what the game printed and logged, and what was done to it."""
    if follow:
        entries = host.stream("log", follow=True, **filters)
    else:
        timeline = host.ask("log", **filters)
        entries = timeline["entries"]
        if timeline["dropped"]:
            terminal.note(f"{count(timeline['dropped'], 'earlier line')} dropped from the ring.")
    for entry in entries:
        host.say(timeline_line(entry), _SEVERITY_COLOURS.get(entry["severity"]))


@verb("quit", "quit --force")
@click.option("--force", is_flag=True, help="End the game's process at once, even if it is stuck.")
def quit_(host: Remote, force: bool) -> None:
    """Ask the game to end, as closing its window would."""
    host.ask("quit", force=force)
    if host.await_end(_SECONDS_TO_QUIT):
        host.say(f"{host.instance.name} has quit")
    else:
        host.say(f"{host.instance.name} was asked to quit")
        terminal.note("It still runs. If its loop ignores quit_requested(), use `quit --force`.")
