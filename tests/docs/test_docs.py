"""Keeps the manual true."""

import contextlib
import json
import re
import shutil
import tomllib

import api_reference
import generate
import pytest
import surface
from editor import Editor
from manual import blocks, follow
from support import ROOT, RULES, need

from crafter_debug._cli.main import main

README, EDITORS = ROOT / "README.md", ROOT / "docs/editors.md"
PAGES = [README, *sorted((ROOT / "docs").glob("*.md"))]


def test_the_protocol_page_lists_the_operations_and_their_results():
    assert generate.PROTOCOL.read_text() == generate.protocol_page(), generate.ADVICE


def test_the_api_reference_is_up_to_date():
    assert generate.API.read_text() == api_reference.page(), generate.ADVICE


def test_the_api_reference_has_every_public_name():
    """It is made from the source. `surface` asks the objects themselves."""
    page = generate.API.read_text()
    entries = {x.partition("`")[0]: x for x in re.split(r"(?m)^#+ `", page)}
    for name in {line.split()[0].removesuffix(":") for line in surface.python()}:
        owner, _, member = name.rpartition(".")
        if owner == "results":
            assert f"[`{member}`](protocol.md#" in page
        elif not name.startswith("results.") and not member.startswith("__"):
            is_attribute = f"| `{member}` |" in entries.get(owner, "")
            assert is_attribute or {name, name.removeprefix("Async")} & entries.keys(), name
    assert len(set(anchors(generate.API))) == len(anchors(generate.API))


def test_the_command_line_page_names_every_verb():
    page = (ROOT / "docs/cli.md").read_text()
    assert [name for name in main.list_commands(None) if not re.search(rf"`{name}[` ]", page)] == []


def test_the_agents_page_names_every_tool():
    page = (ROOT / "docs/agents.md").read_text()
    assert [name for name in surface.TOOLS if f"`{name}`" not in page] == []


def test_the_readme_lists_every_page():
    assert [
        x.name for x in PAGES[1:] if f"| [{title(x)}](docs/{x.name})" not in README.read_text()
    ] == []


def title(page):
    return page.read_text().partition("\n")[0].removeprefix("# ")


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
        assert (target := page.parent / file if file else page).exists()
        assert not anchor or anchor in anchors(target)


@pytest.mark.parametrize(
    "page", [x for x in PAGES if blocks(x) and x != EDITORS], ids=lambda page: page.name
)
def test_the_examples_run(page, tmp_path):
    for program in ("cc", "lldb-dap") if page.name == "native.md" else ():
        need(shutil.which(program), f"{program} is not installed")
    follow(page, tmp_path)


def launch_configuration(language, text):
    if language == "json":
        return json.loads(text)
    if language == "toml":
        [template] = tomllib.loads(text)["language"][0]["debugger"]["templates"]
        return {"request": template["request"]} | template["args"]
    return dict(re.findall(r'(\w+) = "(.*?)"', re.search(r'{.*"launch".*}', text)[0]))


@pytest.mark.parametrize("block", blocks(EDITORS), ids=lambda block: block[0])
def test_the_editors_configurations_launch_a_game(block):
    configuration = launch_configuration(*block)
    configuration["program"] = re.sub(r"\$?{.*", str(RULES), configuration["program"])
    with contextlib.closing(Editor()) as editor:
        editor("initialize", adapterID="crafter-debug")
        editor(configuration["request"], **configuration)
        assert editor.event("process")["name"] == "rules"
