"""The command line as an editor's console starts it, which tells the adapter of its progress."""

from . import terminal
from .main import main

if __name__ == "__main__":
    terminal.send_progress_to_parent()
    main(prog_name="crafter-debug")
