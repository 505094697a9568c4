"""What `explore` reads from a game's source, and that its rewritten code does the same."""

import ast

import pytest

from crafter_debug._run.child.exploring import rewriting, source_hints

SOURCE = '''
"""A docstring."""
from __future__ import annotations
import enum

class Way(enum.Enum):
    LEFT = 1
    if LEFT > 0:
        RIGHT = 2

def noted(x):
    """Its docstring."""
    log.append(x)
    return x

def steps():
    global last
    while (last := (yield)) < 3:
        pass

def unused():
    return 1

log, middle, keys, key = [], 2, {5: "five"}, 5
if noted(1) < middle < noted(3) and not noted(4) == noted(5):
    log.append([Way.RIGHT.value, __doc__, noted.__doc__, keys[key], keys.get(key), len(Way)])
if noted(9) < middle < noted(8):
    log.append("never")
log.append([x if x >= 1 else None for x in (0, 1.5, float("nan"), 10**400)])
next(walk := steps()), walk.send(2)
try:
    assert last > "text"
except TypeError as error:
    log.append((last, str(error), error.__traceback__.tb_lineno))
'''


@pytest.mark.parametrize("is_open", [0, 1])
def test_rewritten_code_does_the_same_and_tells_what_has_run(is_open):
    exec(compile(SOURCE, "game.py", "exec", dont_inherit=True), plain := {})
    rewriter, compared = rewriting.Rewriter(0, 0), []
    tree = ast.fix_missing_locations(rewriter.visit(ast.parse(SOURCE)))
    names = {
        rewriting.REACHED: (reached := bytearray(len(rewriter.blocks))),
        rewriting.OPEN: bytes([is_open] * len(rewriter.operators)),
        rewriting.COMPARE: lambda at, *two: compared.append(two) or rewriter.operators[at](*two),
        rewriting.KEYS: lambda value: value,
    }
    exec(compile(tree, "game.py", "exec", dont_inherit=True), names)
    assert names["log"] == plain["log"]
    assert ((9, 2) in compared) == is_open
    missed = [lines for lines, has_run in zip(rewriter.blocks, reached, strict=True) if not has_run]
    texts = [SOURCE.splitlines()[line - 1].strip() for lines in missed for line in lines]
    assert texts == ["return 1", 'log.append("never")']
    assert [name for name, _, block in rewriter.functions if not reached[block]] == ["unused"]


@pytest.mark.parametrize(
    "source, keys",
    [
        ("keys[pygame.K_LEFT] or event.key == K_a", ["a", "left"]),
        ("symbol == arcade.key.ENTER", ["return"]),
        ("keyboard.space or key == keys.UP", ["space", "up"]),
        ("is_key_down(KEY_F1)", ["f1"]),
        ("event.key == ord('q')", ["q"]),
        ("pygame.key.get_pressed() or LOCK_A or rect.left", []),
    ],
)
def test_keys_are_read_from_the_source(source, keys):
    assert sorted(source_hints.keys_in(ast.parse(source), source)) == keys
