"""A divergence names the data file that changed, and the socket that was read."""

import os
import shutil
import socket
import subprocess

from support import CLI, PATIENCE, write_game

from crafter_debug._timetravel.tape.file_reads import MAX_DIGESTED_FILE

SETUP = """
    import socket
    def read(name):
        try: return int(open(name).read(1))
        except OSError: return 0
    read("same"), read("gone"), read("new"), read("save"), open("save", "w").write("2")
    (only_sends := socket.socket(type=socket.SOCK_DGRAM)).connect({sink})
    only_sends.send(b"hello")
    link = socket.create_connection({server})
"""
TURN = """
    if n == 2: speed = read("level") + read("large")
    if n == 3: read("later"); news = link.makefile().read()
"""


def test_the_very_file_and_socket_are_named_even_in_another_copy_of_the_game(tmp_path):
    (home := tmp_path / "home").mkdir()
    for name in ("same", "level", "gone", "save", "later"):
        (home / name).write_text("1")
    (home / "large").write_text("1" * (MAX_DIGESTED_FILE + 1))
    sink, server = socket.socket(type=socket.SOCK_DGRAM), socket.create_server(("127.0.0.1", 0))

    def causes(folder, news, how):
        command = [
            *CLI,
            "run",
            "--headless",
            "--allow-side-effects",
            how,
            tmp_path / "t",
            "game.py",
        ]
        with subprocess.Popen(command, cwd=folder, stderr=subprocess.PIPE, text=True) as game:
            with server.accept()[0] as link:
                link.sendall(news)
            said = game.communicate()[1].replace(f"{folder}/", "")
        return said.partition("first differs")[2].partition(".\n")[0].split(". ")[1:]

    with sink, server:
        sink.bind(("127.0.0.1", 0))
        server.settimeout(PATIENCE)
        setup = SETUP.format(sink=sink.getsockname(), server=server.getsockname())
        write_game(home / "game.py", TURN, setup, ticks=3)
        causes(home, b"one", "--record")
        os.utime(home / "large", (1, 1))
        assert causes(home, b"two", "--replay") == [
            "The file large, which the game read at tick 2, may have changed since the recording",
            f"From tick 3 on, the game read from a socket connected to {server.getsockname()}, "
            "whose data is not on the tape",
        ]
        copy = shutil.copytree(home, tmp_path / "copy", copy_function=shutil.copy)
        (copy / "gone").rename(copy / "new")
        for name in ("level", "later"):
            (copy / name).write_text("2")
        assert causes(copy, b"one", "--replay") == [
            "The file level, which the game read at tick 2, has changed since the recording",
            "The file new, which the game looked for at tick 0, is new since the recording",
            "The file gone, which the game read at tick 0, is gone since the recording",
        ]
