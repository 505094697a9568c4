"""A raylib game that takes input of every kind, also inside C, and notes all that it gets."""

import zlib

from pyray import *
from raylib import LoadDirectoryFiles, UnloadDirectoryFiles, ffi

set_trace_log_level(LOG_ERROR)
set_config_flags(FLAG_WINDOW_RESIZABLE)
init_window(120, 80, "world")
set_target_fps(50)
camera = Camera3D((0, 2, 4), (0, 2, 0), (0, 1, 0), 60, CAMERA_PERSPECTIVE)
ball, is_checked, name = Vector2(0, 0), ffi.new("bool *"), ffi.new("char[32]")
picture = gen_image_color(2, 2, RED)
keys, dropped, copied, saves, sizes = [], [], "", [], []
wheel = taps = everything = 0


def save():
    results = [make_directory("saves/old"), save_file_text("saves/new.txt", "new")]
    results += [file_copy("saves/new.txt", "copies/a.txt"), file_move("copies/a.txt", "b/b.txt")]
    results += [file_text_replace("score.txt", "1", "11"), file_rename("first.txt", "second.txt")]
    results += [file_remove("junk.txt"), export_image(picture, "saves/red.png")]
    results += [export_data_as_code(ffi.new("unsigned char *"), 1, "x.h")]
    results += [save_file_text("missing/x.txt", "x"), file_exists("junk.txt")]
    take_screenshot("shot.png")
    listing = LoadDirectoryFiles(b"saves")
    results += [sorted(ffi.string(listing.paths[at]).decode() for at in range(listing.count))]
    UnloadDirectoryFiles(listing)
    return [*results, load_file_text("score.txt"), load_image("shot.png").width]


while not window_should_close():
    update_camera(camera, CAMERA_FIRST_PERSON)
    if is_key_pressed(KEY_SPACE):
        ball.x += get_random_value(1, 1_000_000)  # moved
    if is_key_pressed(KEY_F2):
        saves.append(save())
    if is_key_pressed(KEY_F3):
        copied = get_clipboard_text()
    if is_file_dropped():
        files = load_dropped_files()
        dropped += [ffi.string(files.paths[at]).decode() for at in range(files.count)]
        unload_dropped_files(files)
    if is_window_resized():
        sizes.append([get_screen_width(), get_screen_height()])
    keys += iter(get_key_pressed, 0)
    wheel += get_mouse_wheel_move()
    taps += is_gesture_detected(GESTURE_TAP)
    begin_drawing()
    clear_background(BLUE)
    gui_check_box(Rectangle(0, 0, 20, 20), "", is_checked)
    gui_text_box(Rectangle(0, 30, 100, 20), name, 32, True)
    draw_fps(30, 0)
    answers = [get_time(), get_frame_time(), get_fps(), is_window_focused(), is_window_hidden()]
    answers += [get_monitor_width(0), get_monitor_name(0), get_window_position().x]
    answers += [get_gamepad_name(0), get_touch_x(), get_gesture_hold_duration(), is_checked[0]]
    answers += [camera.position.x, camera.target.z, ffi.string(name), ball.x, saves, sizes]
    everything = zlib.crc32(repr(answers).encode(), everything)
    end_drawing()
close_window()
