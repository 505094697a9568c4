"""A host whose hot function holds a line that is never reached. It times a frame on request.

python hot_loop.py ours | debugpy | alone
"""

import sys
import time


class Particle:
    def __init__(self, x: float) -> None:
        self.x, self.y, self.vx, self.vy = x, 0.0, 1.0, 0.0

    def update(self, dt: float) -> None:
        self.vy += 9.8 * dt
        self.x += self.vx * dt
        self.y += self.vy * dt
        if self.y > 100:
            self.y, self.vy = 100.0, -0.9 * self.vy
        if self.x < -1:
            self.x = 0.0  # never


def main(debugger: str) -> None:
    particles, pump = [Particle(x) for x in range(2_000)], lambda: None
    if debugger == "ours":
        import crafter_debug as debug

        session = debug.Session()
        print(session.id, flush=True)

        def pump() -> None:
            debug.pump()
            debug.advance()
    elif debugger == "debugpy":
        import debugpy

        print(debugpy.listen(("127.0.0.1", 0))[1], flush=True)
        debugpy.wait_for_client()
    else:
        print("ready", flush=True)
    for _ in sys.stdin:
        times = []
        for _ in range(11):
            began = time.perf_counter()
            pump()
            for particle in particles:
                particle.update(1 / 60)
            times.append(time.perf_counter() - began)
        print(sorted(times)[5], flush=True)


main(sys.argv[1])
