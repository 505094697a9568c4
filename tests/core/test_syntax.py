import ast
import gc

from crafter_debug._protocol import syntax


def test_a_tree_is_built_even_if_another_is_built_in_the_middle():
    """A collection stands in for the other thread."""
    text, others = "x = [[1, 2], [3]]\n" * 2_000, []

    def build_another(phase, facts):
        if not others:
            others.append(ast.parse("1"))

    gc.collect(0)
    gc.callbacks.append(build_another)
    try:
        tree = syntax.parse(text)
    finally:
        gc.callbacks.remove(build_another)
    assert len(tree.body) == 2_000 and others
