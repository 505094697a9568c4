"""Under virtual time, pygame's sounds and music end by game time."""

import ast
import os
import textwrap

from support import GAMES, OFTEN, cli, edit, eventually, python, replay, write_game

JUKEBOX = GAMES / "jukebox.py"
#: By tick. SDL's own mixer gives the same to within a tick, but for a WAV file's `set_pos`, which
#: it rounds down to a whole second.
LOG = {
    1: "play a b c None, busy mixer, busy music",
    2: "find None c",
    5: "pos 40",
    6: "end b",
    8: "find b 2",
    11: "end music",
    15: "pos 44",
    20: "end music, idle music",
    21: "end a, end c, idle mixer",
    30: "pos -1, busy mixer, busy music",
    38: "end b",
    41: "end music, idle music",
    44: "end a, idle mixer",
    45: "busy music",
    50: "busy mixer, idle music",
    52: "queue short long",
    55: "end a",
    60: "queue long None, busy music",
    70: "pos 150",
    74: "end music, idle music",
    80: "busy music",
    84: "end a, idle mixer",
    90: "play b, busy mixer",
    98: "volume 0.59375",
    103: "end b, idle mixer",
    105: "volume 1.0, busy mixer",
    109: "end music, idle music",
    110: "volume 0.5, volume 1.0, idle mixer",
    111: "end c",
    112: "busy music",
    115: "busy mixer",
    117: "idle music",
    118: "end music",
    120: "end alarm, end a, idle mixer",
}
SDL_IS_SILENT = "not any(__import__('inspect').unwrap(x.get_busy)() for x in (mixer, music))"


def expect_log_up_to(last, game):
    game.step(last - game.status()["tick"])
    log = {}
    for tick, *words in ast.literal_eval(game.get("repr(log)")):
        log.setdefault(tick, []).append(" ".join(map(str, words)))
    expected = {tick: text for tick, text in LOG.items() if tick <= last}
    assert {tick: ", ".join(entries) for tick, entries in log.items()} == expected


def test_a_pause_and_a_rewind_move_the_end_of_no_sound(launch_game, tmp_path):
    (script := tmp_path / "game.py").write_text(JUKEBOX.read_text())
    game = launch_game(script, env=OFTEN)
    game.step(3)
    eventually(lambda: game.get(SDL_IS_SILENT))
    assert game.get("[music.get_pos(), long.get_num_channels()]") == [30, 2]
    expect_log_up_to(121, game)
    # With an event to come, in a fade, and with a sound and then music in the queue.
    for tick, last in ((117, 121), (97, 106), (52, 61), (7, 22)):
        assert game.seek(tick)["checkpoint"] is not None
        game.exec("pass")  # From here the tape is no help.
        expect_log_up_to(last, game)
    edit(script, "import io", "import io  # An edit rules the checkpoints out.")
    assert game.seek(8)["checkpoint"] is None
    game.exec("pass")
    expect_log_up_to(22, game)


def test_with_a_seed_they_are_heard_and_go_on_after_a_rewind(launch_game, tmp_path):
    setup = """
        import wave
        with wave.open("song.wav", "wb") as song:
            song.setparams((1, 2, 8000, 0, "NONE", ""))
            song.writeframes(b"".join(bytes([0, level]) * 320_000 for level in (1, 2)))
        pygame.mixer.music.load("song.wav"), pygame.mixer.music.play()
        pygame.mixer.Sound(buffer=b"\\x00\\x10" * 4410).play(-1)
    """
    heard = tmp_path / "pcm"
    env = OFTEN | {"SDL_AUDIODRIVER": "disk", "SDL_DISKAUDIOFILE": str(heard)}
    script = write_game(tmp_path / "game.py", "pygame.time.wait(2000)", setup)
    game = launch_game(script, headless=False, seed=1, env=env, cwd=tmp_path)

    def hears(level):
        """The music is mixed at 127/128 of its volume."""
        samples = memoryview((data := heard.read_bytes())[: len(data) // 2 * 2]).cast("h")
        return level in {round(sample / 256) for sample in {*samples[::50]}}

    eventually(lambda: hears(16 + 1))
    game.step(24)
    assert game.rewind(2)["checkpoint"] == 20
    game.step()
    eventually(lambda: hears(16 + 2))  # By the real clock, that would take 40 seconds.


WAITS = """
    import io, os, threading, wave, pygame
    pygame.mixer.pre_init(int(os.environ["FREQUENCY"]))
    pygame.init()
    music, ticks = pygame.mixer.music, pygame.time.get_ticks
    sound = pygame.mixer.Sound(buffer=bytes(441 * 4))
    with wave.open("song.wav", "wb") as song:
        song.setparams((1, 2, 8000, 0, "NONE", "")), song.writeframes(bytes(1600))

    def wait_for(channel, wait):
        while channel.get_busy():
            wait()

    wait_for(sound.play(), int)
    print("spin", ticks())

    music.load("song.wav"), music.set_endevent(pygame.USEREVENT), music.play(-1)
    began = ticks()
    music.fadeout(300), music.load("song.wav")
    print("fade", ticks() - began, len(pygame.event.get(pygame.USEREVENT)))
    pygame.event.clear(), music.play()
    print("event", pygame.event.wait().type == pygame.USEREVENT)

    def nap():
        threading.Event().wait(0.01)

    thread = threading.Thread(target=wait_for, args=[sound.play(), nap])
    thread.start(), thread.join()
    wait_for(sound.play(), nap)
"""


def test_a_game_gets_on_however_it_waits_for_a_sound(tmp_path):
    (script := tmp_path / "game.py").write_text(textwrap.dedent(WAITS))
    options = {"cwd": tmp_path, "env": os.environ | {"FREQUENCY": "44100"}}
    said = cli("run", "--headless", "--record", "run.tape", script, **options).stdout
    assert said.splitlines() == ["spin 10", "fade 300 1", "event True"]
    # As if another sound card had chosen another frequency, at which the sound is shorter.
    options["env"]["FREQUENCY"] = "96000"
    assert replay("run.tape", script, **options).stdout == said


def test_music_that_a_thread_starts_ends_in_a_replay_where_it_did(tmp_path):
    setup = """
        import io, threading, wave
        with wave.open(song := io.BytesIO(), "wb") as writer:
            writer.setparams((1, 2, 8000, 0, "NONE", "")), writer.writeframes(bytes(800))
        music = pygame.mixer.music
        music.load(io.BytesIO(song.getvalue())), music.set_endevent(pygame.USEREVENT)
        def start(tick):
            if tick == int(os.environ["START"]):
                (thread := threading.Thread(target=music.play)).start(), thread.join()
    """
    turn = "start(n); print(music.get_pos() // 25, len(pygame.event.get(pygame.USEREVENT)))"
    script, tape = write_game(tmp_path / "game.py", turn, setup, ticks=25), tmp_path / "run.tape"
    said = cli("run", "--headless", "--record", tape, script, env=os.environ | {"START": "2"})
    assert said.stdout.count("-1 1") == 1 and "1 0" in said.stdout.splitlines()
    assert replay(tape, script, env=os.environ | {"START": "6"}).stdout == said.stdout


def test_a_call_that_pygame_refuses_is_refused_alike(tmp_path):
    source = """
        import io, wave, pygame
        mixer, music = pygame.mixer, pygame.mixer.music
        def attempt(calls):
            for call in calls.split("; "):
                try:
                    print(call, type(eval(call)).__name__)
                except Exception as error:
                    print(call, repr(error))
        attempt("music.play(); music.get_busy(); mixer.get_busy(); mixer.stop()")
        pygame.init()
        sound, channel = mixer.Sound(buffer=bytes(4000)), mixer.Channel(0)
        attempt(
            "music.play(); music.set_pos(1); sound.play('x'); sound.play(2**40); sound.play(x=1); "
            "mixer.Sound(buffer=b'').play(); channel.play(3); channel.queue(); channel.fadeout(); "
            "channel.set_endevent('x'); channel.get_busy(1); channel.play(Sound=sound, loops=1); "
            "mixer.find_channel(force='x'); music.get_pos(1); channel.set_volume(None)"
        )
        with wave.open("song.wav", "wb") as song:
            song.setparams((1, 2, 8000, 0, "NONE", "")), song.writeframes(bytes(16_000))
        attempt(
            "music.load('song.wav'); music.play(0.5); music.play(start='x'); music.play(start=9); "
            "music.play(-1); music.set_pos('x'); music.set_pos(9); music.queue('absent.wav')"
        )
    """
    (script := tmp_path / "game.py").write_text(textwrap.dedent(source))
    plain = python(script.read_text(), cwd=tmp_path, flags=()).stdout
    assert cli("run", "--headless", script, cwd=tmp_path).stdout == plain
    assert plain.count("Error(") > 10
