"""Does what a page of the manual shows, block by block, as its reader would.

As a script, it follows the page that it is given, with whichever crafter-debug is installed.
"""

import contextlib
import json
import os
import re
import shlex
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

import crafter_debug as debug

ROOT = Path(__file__).parent.parent


def blocks(page):
    """Each with its language. One that has none is a diagram, and `pyi` is a signature."""
    found = re.findall(r"(?ms)^```(\w*)\n(.*?)^```", page.read_text())
    return [x for x in found if x[0] not in ("", "pyi")]


def exchanges(text, prompt):
    """Each line after a prompt, with the lines that it is shown to give."""
    return [part.partition("\n")[::2] for part in re.split(rf"(?m)^{re.escape(prompt)} ", text)[1:]]


def pattern(shown):
    """Three dots stand for anything."""
    return "(?s)" + ".*".join(map(re.escape, shown.strip().split("...")))


class Reader:
    """It has a method for each language."""

    def __init__(self, folder):
        self.folder = folder
        (folder / "examples").symlink_to(ROOT / "examples")
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        self.env = os.environ | {"PATH": path, "TMPDIR": str(folder), "XDG_CACHE_HOME": str(folder)}
        # These can take seconds to load.
        self.env["PYTEST_ADDOPTS"] = "-p no:hypothesispytest -p no:trio -p no:anyio"
        self.background = []

    def follow(self, language, text):
        if name := re.match(r"(?:#|//) (\w+\.\w+)\n", text):
            (self.folder / name[1]).write_text(text)
        else:
            getattr(self, language)(text)

    def run(self, command, status=0):
        how = {"cwd": self.folder, "env": self.env}
        if command.endswith("&"):
            self.background.append(subprocess.Popen(f"exec {command[:-1]}", shell=True, **how))
            while self.background[-1].pid not in [each.pid for each in debug.instances()]:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    raise AssertionError(f"{command} exited with {self.background[-1].wait(0.02)}")
            return ""
        done = subprocess.run(
            command, shell=True, capture_output=True, text=True, timeout=200, **how
        )
        assert done.returncode == status, done
        return done.stdout.strip()

    def sh(self, text):
        for command in text.splitlines():
            if not command.startswith(("make ", "pip ")):  # .ci/run does those.
                self.run(command.replace("path/to/crafter-debug", shlex.quote(str(ROOT))))

    def console(self, text):
        for command, shown in exchanges(text, "$"):
            is_failing_test = command.startswith("pytest ") and re.search(r"\d+ failed", shown)
            said = self.run(command, status=1 if is_failing_test else 0)
            assert re.fullmatch(pattern(shown), said), f"$ {command}\n{said}"

    def diff(self, text):
        """One edit, of the file that its first line names."""
        name, *lines = text.splitlines()
        old, new = ("".join(f"{x[1:]}\n" for x in lines if x[:1] != sign) for sign in "+-")
        file = self.folder / name.removeprefix("--- ")
        assert file.read_text().count(old) == 1, text
        file.write_text(file.read_text().replace(old, new))

    def python(self, text):
        (self.folder / "example.py").write_text(text)
        self.run("python -W error example.py")

    def mcp(self, text):
        import trio
        from agent import serving

        async def converse():
            async with serving(cwd=self.folder) as agent:
                for call, shown in exchanges(text, ">"):
                    tool, _, arguments = call.partition(" ")
                    await agent(tool, **json.loads(arguments))
                    assert re.search(pattern(shown), said := agent.last.content[0].text), said

        trio.run(converse)

    def close(self):
        for process in self.background:
            process.kill()
            process.wait()
        for left in debug.instances():
            with contextlib.suppress(ProcessLookupError):  # It may have been told to quit.
                os.kill(left.pid, signal.SIGKILL)


def follow(page, folder):
    with contextlib.closing(Reader(folder)) as reader:
        for language, text in blocks(page):
            reader.follow(language, text)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        os.environ |= {"CRAFTER_DEBUG_DIR": f"{name}/hosts", "CRAFTER_DEBUG_TAPES": f"{name}/tapes"}
        os.environ |= dict.fromkeys(["SDL_VIDEODRIVER", "SDL_AUDIODRIVER"], "dummy")
        follow(Path(sys.argv[1]), Path(name))
    print(f"followed {Path(sys.argv[1]).name}")
