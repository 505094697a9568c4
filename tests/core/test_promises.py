"""Random interleavings of requests, deadlines, pumps and ticks, checked against the promises."""

import time

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule
from support import Local

import crafter_debug as debug

clients = st.sampled_from("ab")
lifetimes = st.sampled_from([600, 600, 600, 0, 0.002])


def code_of(inbox):
    reply = inbox.replies[0]
    return "ok" if reply["ok"] else reply["error"]["code"]


class Promises(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.session = debug.Session(listen=False)
        self.host = Local(self.session)
        self.session.command(self.bump)
        self.sent, self.steps, self.calls, self.bumped = [], [], [], []
        self.ticks_while_paused = 0
        self.held = False  # A pause was answered, and no step or resume has been sent since.

    def bump(self, n: int, frames: int):
        self.bumped.append(n)
        yield from range(frames)

    def send(self, op, client, lifetime=600, **params):
        inbox = self.host.send(op, client=client, envelope={"timeout": lifetime}, **params)
        inbox.client, inbox.params, inbox.lifetime = client, params, lifetime
        self.sent.append(inbox)
        return inbox

    def pending(self):
        return [inbox for inbox in self.sent if not inbox.replies]

    @rule(client=clients)
    def pause(self, client):
        assert self.send("pause", client).replies[0]["paused"]
        self.held = True

    @rule(client=clients)
    def resume(self, client):
        assert not self.send("resume", client).replies[0]["paused"]
        self.held = False

    @rule(client=clients, lifetime=lifetimes, count=st.integers(1, 5), until=st.booleans())
    def step(self, client, lifetime, count, until):
        goal = {"until": "world.ticks % 3 == 0"} if until else {}
        self.steps.append(
            self.send("step", client, lifetime, count=count, get=["world.ticks"], **goal)
        )
        self.held = False

    @rule(client=clients, lifetime=lifetimes, frames=st.integers(0, 2))
    def call(self, client, lifetime, frames):
        self.calls.append(
            self.send("call", client, lifetime, name="bump", args=[len(self.calls), frames])
        )

    @precondition(lambda self: self.sent)
    @rule(index=st.integers(1, 4))
    def cancel(self, index):
        target = self.sent[-min(index, len(self.sent))]
        self.send("cancel", target.client, id=target.id)
        target.wait()

    @rule(client=clients)
    def disconnect(self, client):
        self.session.disconnect(client)
        for inbox in self.pending():
            assert inbox.client != client or inbox.lifetime < 1

    @rule()
    def let_deadlines_pass(self):
        for inbox in self.pending():
            if inbox.lifetime < 1:
                assert inbox.wait()["error"]["code"] in ("timeout", "overrun")

    @rule(ticks=st.integers(0, 4), fixed_step=st.booleans())
    def frame(self, ticks, fixed_step):
        debug.pump()
        for _ in range(ticks):
            paused = debug.paused()
            taken = debug.take_steps() if fixed_step and paused else int(debug.advance())
            assert not (taken and self.held)
            assert taken or paused
            self.host.world.ticks += taken
            self.ticks_while_paused += taken * paused

    @invariant()
    def ticks_are_counted_exactly(self):
        assert self.host.ask("status")["tick"] == self.host.world.ticks

    def teardown(self):
        try:
            deadline = time.monotonic() + 30
            while self.pending():
                assert time.monotonic() < deadline
                self.frame(2, False)
            self.frame(2, False)
        finally:
            self.session.close()
        assert all(len(inbox.replies) == 1 for inbox in self.sent)
        self.check_calls()
        assert sum(map(self.check_step, self.steps)) == self.ticks_while_paused

    def check_calls(self):
        def started(inbox):
            return inbox.replies[0]["ok"] or inbox.replies[0]["error"]["data"].get("started")

        assert self.bumped == [n for n, inbox in enumerate(self.calls) if started(inbox)]
        assert not any(started(inbox) for inbox in self.calls if code_of(inbox) == "timeout")

    def check_step(self, inbox):
        """Returns the ticks that its reply owns up to."""
        reply = inbox.replies[0]
        step = reply["result"] if reply["ok"] else reply["error"]["data"]
        if step.get("reason") == "count":
            assert step["ticks"] == inbox.params["count"]
            assert (code_of(inbox) == "unmet") == ("until" in inbox.params)
        if "values" in step:
            assert step["values"]["world.ticks"] == reply["tick"]
        if step.get("reason") == "until" and reply["paused"] and not self.was_ever_resumed():
            assert reply["tick"] % 3 == 0
        return step.get("ticks", 0)

    def was_ever_resumed(self):
        return any(
            x.replies[0].get("result") == {"paused": False, "changed": True} for x in self.sent
        )


TestPromises = pytest.mark.slow(Promises.TestCase)
TestPromises.settings = settings(max_examples=150, stateful_step_count=40)
