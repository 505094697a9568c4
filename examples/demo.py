"""Starts the example game and drives it with the real command line. `make demo` runs this."""

from __future__ import annotations

import os
import shlex
import subprocess
import sys
import time
from pathlib import Path

import crafter_debug

TOUR = """
ls
commands
call spawn bat x=300 y=120
get
call walk right
step --until 'score > 0' --get player.pos --get score
call walk left
call jump
trace player.pos player.vel.y player.on_ground --ticks 70 --plot demo-output/jump.png
find Enemy
call walk right
break --on-change hp
step 600 --get player.pos
break --remove all
set score 1200
call jump
step 14 --screenshot demo-output/cave.png
log
metrics
quit
"""


def main() -> None:
    Path("demo-output").mkdir(exist_ok=True)
    env = os.environ | {"PYGAME_HIDE_SUPPORT_PROMPT": "1"}
    if sys.platform == "linux" and not (env.get("DISPLAY") or env.get("WAYLAND_DISPLAY")):
        env.setdefault("SDL_VIDEODRIVER", "dummy")
    print("$ python examples/cave.py --paused &", flush=True)
    game = subprocess.Popen(
        [sys.executable, Path(__file__).with_name("cave.py"), "--paused"], env=env
    )
    try:
        while not any(host.pid == game.pid for host in crafter_debug.instances()):
            if game.poll() is not None:
                sys.exit("The game did not start. Its own error is above.")
            time.sleep(0.05)
        env["CRAFTER_DEBUG_INSTANCE"] = str(game.pid)
        for line in TOUR.strip().splitlines():
            print(f"\n$ crafter-debug {line}", flush=True)
            command = [sys.executable, "-m", "crafter_debug", *shlex.split(line)]
            subprocess.run(command, env=env, check=True)
        game.wait(10)
    finally:
        game.kill()
    print("\nThe screenshot is demo-output/cave.png, and the plot demo-output/jump.png.")
    verb = os.path.relpath(Path(sys.executable).with_name("crafter-debug"))
    print("To play the game yourself, and see its past in the inspector in your browser:")
    print(f"  {shlex.quote(verb)} run --ui examples/cave.py")


if __name__ == "__main__":
    main()
