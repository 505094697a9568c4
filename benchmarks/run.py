"""Measures each row of docs/performance.md beside its baseline, and prints the ratios.

The last two columns compare each with the aim for it. The manual leaves them out.

python benchmarks/run.py [WORD]...    only the rows whose name holds a WORD
"""

from __future__ import annotations

import os
import sys
import tempfile

import checkpoints
import exploring
import in_process
import inspector
import lines
import memory
import over_sockets
import tapes
import whole_process
from measuring import ROWS

import native

__all__ = [
    "checkpoints",
    "exploring",
    "in_process",
    "inspector",
    "lines",
    "memory",
    "native",
    "over_sockets",
    "tapes",
    "whole_process",
]  # Importing declares their rows.


def main() -> None:
    words = sys.argv[1:]
    print(
        "| Work | Measured | Baseline | Baseline measured | Ratio | Target | |\n" + "|---" * 7 + "|"
    )
    with tempfile.TemporaryDirectory() as folder:
        os.environ |= {"CRAFTER_DEBUG_DIR": folder, "PYGAME_HIDE_SUPPORT_PROMPT": "1"}
        os.environ["CRAFTER_DEBUG_TAPES"] = f"{folder}/tapes"
        for measure in ROWS:
            if not words or any(word in measure.__name__ for word in words):
                for row in measure():
                    print(row, flush=True)


if __name__ == "__main__":
    main()
