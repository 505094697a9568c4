"""Keeps the manual true. Run as a script, it rewrites the table of operations."""

import inspect
import re
import shlex

import msgspec
import pytest
from support import ROOT, cli, compile_host, python

from crafter_debug._cli.main import main
from crafter_debug._protocol.operations import OPERATIONS

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PROTOCOL = ROOT / "docs/protocol.md"


def blocks(language, page):
    return re.findall(rf"(?s)```{language}\n(.*?)```", (ROOT / f"docs/{page}.md").read_text())


def parameter(field):
    default = field.default_factory() if callable(field.default_factory) else field.default
    if field.required:
        return f"**`{field.name}`**"
    return f"`{field.name}`" if default in (None, msgspec.UNSET) else f"`{field.name}={default!r}`"


def protocol_page():
    rows = ["| Operation | Parameters (bold: required) | Answered | Does |", "|---|---|---|---|"]
    for name, kind in OPERATIONS.items():
        parameters = ", ".join(map(parameter, msgspec.structs.fields(kind)))
        doc = " ".join(inspect.getdoc(kind).split())
        rows.append(f"| `{name}` | {parameters} | {kind.lane.value} | {doc} |")
    table = "\n".join(["<!-- operations -->", *rows, "<!-- end -->"])
    return re.sub(r"(?s)<!-- operations -->.*<!-- end -->", lambda _: table, PROTOCOL.read_text())


def test_the_protocol_page_lists_the_table_of_operations():
    assert PROTOCOL.read_text() == protocol_page(), "run: python tests/test_docs.py"


def test_the_command_line_page_names_every_verb():
    page = (ROOT / "docs/cli.md").read_text()
    assert [name for name in main.list_commands(None) if not re.search(rf"`{name}[` ]", page)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize(
    "example",
    blocks("python", "testing") + blocks("python", "time-travel") + blocks("python", "lines"),
    ids=lambda example: "",
)
def test_the_client_examples_run(example, start, tmp_path):
    if '"cave"' in example:
        start(ROOT / "examples/cave.py", "--paused")
    assert python(example, cwd=tmp_path).stderr == ""


@pytest.mark.parametrize("page", ["time-travel", "lines"])
def test_the_commands_run(page, tmp_path):
    for line in blocks("sh", page)[0].splitlines():
        cli(*shlex.split(line)[1:], cwd=tmp_path)


def test_the_c_example_compiles(library, tmp_path):
    (source := tmp_path / "game.c").write_text(blocks("c", "native")[0])
    assert compile_host(source, library, tmp_path).exists()


if __name__ == "__main__":
    PROTOCOL.write_text(protocol_page())
