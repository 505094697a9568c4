import contextlib
import shutil

import pytest
from page import Page, inspector
from support import PATIENCE, need, need_module


@pytest.fixture(scope="module")
def browser():
    need(chromium := shutil.which("chromium"), "chromium is not installed")
    need_module("playwright")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def open_page(browser):
    """Opens the inspector. Its page may have no error, and may ask no other server for anything."""
    problems = []
    with contextlib.ExitStack() as stack:

        def open_page(*args, theme="dark"):
            server = stack.enter_context(inspector("--no-open", *args))
            tab = browser.new_page(viewport={"width": 1280, "height": 720}, color_scheme=theme)
            stack.callback(tab.close)
            tab.set_default_timeout(2000 * PATIENCE)

            def on_message(message):
                if message.type == "error" and "WebSocket connection" not in message.text:
                    problems.append(message.text)

            tab.on("console", on_message)
            tab.on("pageerror", lambda error: problems.append(error.stack))
            tab.on("request", lambda x: x.url.startswith(server.address) or problems.append(x.url))
            tab.goto(server.address)
            return Page(tab, server)

        yield open_page
        assert problems == []
