"""The inspector as a process, and its page in a browser, as a user works it."""

import base64
import contextlib
import re
import subprocess

from support import CLI, PATIENCE, ROOT, eventually, picture


@contextlib.contextmanager
def inspector(*args, **options):
    """Gives the process, with the `address` that it has printed."""
    command = [*CLI, "ui", *map(str, args)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            process.address = process.stdout.readline().strip()
            yield process
        finally:
            process.terminate()


class Page:
    """Playwright's page, with the parts of ours by their names."""

    def __init__(self, tab, server):
        self.tab, self.server = tab, server
        self.keyboard, self.mouse = tab.keyboard, tab.mouse
        self.state, self.caption, self.state_caption, self.card, self.view = map(
            tab.get_by_test_id, ("state", "caption", "state-caption", "card", "view")
        )
        self.banner, self.notices = tab.locator("#banner"), tab.locator("#notices")
        self.cursor = tab.get_by_role("slider", name="Time")
        self.line = tab.locator(".code .current code")
        self.draws = tab.locator(".draws li")

    def shows(self, part, text):
        """Waits until it does. `text` is a part of its text, or a pattern."""
        from playwright.sync_api import expect

        try:
            expect(part).to_contain_text(text, timeout=2000 * PATIENCE)
        except AssertionError as error:
            said = self.tab.locator("#banner, #notices, .wait").all_inner_texts()
            error.add_note(f"The page says: {[*filter(None, said)]}")
            raise

    def is_at(self, tick):
        """Waits until the picture and the tree are both of that tick."""
        self.shows(self.caption, re.compile(rf"^(Now|Past), tick {tick:,}$"))
        self.shows(self.state_caption, re.compile(rf"^(After|In) tick {tick:,}$"))

    def button(self, name, within=None):
        return (within or self.tab).get_by_role("button", name=name, exact=True)

    def open_tab(self, name):
        self.tab.get_by_role("tab", name=name).click()
        return self.tab.get_by_role("tabpanel", name=name)

    def enter(self, label, text):
        (field := self.tab.get_by_label(label, exact=True)).fill(text)
        field.press("Enter")

    def row(self, expr):
        """Of the tree. With a dot at its start, `expr` is only the end of the row's."""
        return self.tab.locator(f'.line[data-expr{"$" * expr.startswith(".")}="{expr}"]').first

    def value(self, expr):
        return self.row(expr).locator(".text")

    def act_on(self, expr, action):
        self.shows(self.state_caption, re.compile("^(After|In) "))  # Until then, it is refused.
        self.row(expr).hover()
        self.button(action, self.row(expr)).click()

    def point_on(self, lane, tick):
        """Where a tick is on the timeline, once that has been drawn as far."""
        across = self.tab.locator(".across")
        eventually(lambda: int(self.cursor.get_attribute("aria-valuemax") or 0) >= tick)
        first, last = (float(across.get_attribute(f"data-{end}")) for end in ("from", "to"))
        box = self.tab.get_by_role("img", name=lane, exact=True).bounding_box()
        share = (tick - first) / (last - first)
        return box["x"] + share * box["width"], box["y"] + box["height"] / 2

    def point_in_picture(self, x, y):
        picture = self.tab.get_by_role("img", name="The game's picture")
        box = picture.bounding_box()
        scale = box["width"] / int(picture.get_attribute("width"))
        return box["x"] + (x + 0.5) * scale, box["y"] + (y + 0.5) * scale

    def pixels(self, name):
        """The red, green, blue and alpha bytes of a canvas."""
        address = self.tab.get_by_role("img", name=name, exact=True).evaluate("c => c.toDataURL()")
        return picture(base64.b64decode(address.partition(",")[2])).convert("RGBA").tobytes()

    def keep_picture(self, name):
        """For a person to look at. At 1280x720, nothing may lie outside the window."""
        self.tab.screenshot(path=ROOT / "build/inspector" / f"{name}.png")
        size = "[document.body.scrollWidth, document.body.scrollHeight]"
        assert self.tab.evaluate(size) == [1280, 720]
