"""The rule of the layers that import-linter cannot check."""

import ast
import tomllib
from collections import defaultdict

from support import ROOT

PACKAGE = ROOT / "crafter_debug"
CONTRACT = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]
DEPTHS = {
    name: depth
    for depth, layer in enumerate(CONTRACT["contracts"][0]["layers"])
    for name in layer.split(" | ")
}
#: A request's handler says through these how the request is to end.
FOR_HANDLERS = {"so_far", "when_overdue"}
#: Where these are assigned to, they belong to trio, asyncio, pyglet or a syntax tree.
FOREIGN = {"deadline", "time", "values", "left"}


def assignments_into_lower_layers(sources):
    """Judged by name: a field that only the classes of lower layers have."""
    owners, assignments = defaultdict(set), []
    for path, source in sources.items():
        if (depth := DEPTHS.get(path.parts[0].removesuffix(".py"))) is None:
            continue
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.ClassDef):
                for field in node.body:
                    if isinstance(field, ast.AnnAssign):
                        owners[field.target.id].add(depth)
            elif isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store):
                if getattr(node.value, "id", None) == "self":
                    owners[node.attr].add(depth)
                elif node.attr not in FOR_HANDLERS | FOREIGN:
                    assignments.append((depth, node.attr, f"{path}: {ast.unparse(node)}"))
    return [text for depth, name, text in assignments if min(owners[name], default=0) > depth]


def test_no_layer_assigns_to_a_field_of_a_lower_one():
    sources = {x.relative_to(PACKAGE): x.read_text() for x in PACKAGE.rglob("*.py")}
    planted = {PACKAGE.joinpath("_run/x.py").relative_to(PACKAGE): "core.gate.is_admitting = 1"}
    assert assignments_into_lower_layers(sources | planted) == ["_run/x.py: core.gate.is_admitting"]
