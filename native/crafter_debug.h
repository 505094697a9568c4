/* crafter-debug for C and C++: pause, step, inspect, drive and see a frame loop from outside.
 *
 *     crafter-debug native build                       once, and after each upgrade
 *     cc game.c $(crafter-debug native flags)
 *
 *     crafter_debug_open(NULL);
 *     crafter_debug_watch_number("score", CRAFTER_DEBUG_INT32, &score);
 *     while (!crafter_debug_quit_requested()) {
 *         crafter_debug_pump(0);
 *         if (crafter_debug_advance()) tick();
 *         draw();
 *     }
 *     crafter_debug_close();
 *
 * `crafter-debug ls`, `step --until 'score > 0'` and every other client then work as they do on a
 * Python host. It is the same session, in a Python that runs inside your process.
 *
 * It fails open. With no session, also when one could not be opened, every call does nothing:
 * `advance` is true, and the others are false or 0.
 *
 * Threads: the first to pump owns the app. Callbacks run only on that thread, inside `pump`,
 * `advance` or `take_steps`, and must not throw or longjmp. Any thread may log, pause and answer.
 * Signal handlers stay yours, Ctrl-C's included. Do not call any of this from one. A forked child
 * has no session. Close it before an exec.
 *
 * Text is UTF-8 and ends with a zero. What you pass is copied before the call returns, except the
 * address of a watched number. What you are given lasts until your callback returns.
 *
 * Whoever can read the session's token can run any code in your process. Only your user can.
 */
#ifndef CRAFTER_DEBUG_H
#define CRAFTER_DEBUG_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* ---- The session ---- */

/* Zero means the default. Later versions add fields at the end, so set `size`:
 *     crafter_debug_options options = {0};
 *     options.size = sizeof options; */
typedef struct crafter_debug_options {
    size_t size;
    const char *name;            /* What `ls` shows. By default, the program's name. */
    int port;                    /* On 127.0.0.1. By default, any free one. */
    bool start_paused;
    bool capture_stdio;          /* Copies what the process prints onto the timeline. */
    void (*on_quit)(void *user); /* A client has asked the loop to end. Close after the loop. */
    /* Told why a call of yours failed. By default, that is one line on standard error. */
    void (*on_error)(const char *message, void *user);
    void *user;
} crafter_debug_options;

/* Takes NULL for all defaults. The first call starts Python, which takes about half a second.
 * One session is open at a time. If this returns false, you have been told why; carry on. */
bool crafter_debug_open(const crafter_debug_options *options);

/* Ends what you have registered too. Safe to repeat, and done for you at exit(). */
void crafter_debug_close(void);

/* ---- The loop ---- */

/* Serves requests. Call it once a frame, after drawing. With `wait`, a paused host that has no
 * step to take serves them for up to that many seconds, and returns as soon as it may tick. */
void crafter_debug_pump(double wait);

/* Whether the next tick may run: always while running, and once per step while paused. */
bool crafter_debug_advance(void);

/* For a fixed-step loop: while paused, run as many ticks as `take_steps` says until it says 0. */
bool crafter_debug_paused(void);
int crafter_debug_take_steps(void);

/* Whether a client is waiting on steps, so that you may skip your frame limiter. */
bool crafter_debug_stepping(void);

bool crafter_debug_quit_requested(void);

/* Stops after this tick, as a break condition would. `reason` may be NULL. */
void crafter_debug_pause(const char *reason);

/* ---- Answering ---- */

/* One call of one of your callbacks. Answer it once, with one of the `return` or `fail` functions.
 * A command or a capture may keep it, and answer some frames later. A further answer, and one that
 * nobody waits for any more, does nothing. */
typedef uint64_t crafter_debug_call;

/* `json` is an object of a command's arguments, a watch's new value, or otherwise NULL. */
typedef void (*crafter_debug_callback)(crafter_debug_call call, const char *json, void *user);

/* Takes NULL for no result. */
void crafter_debug_return(crafter_debug_call call, const char *json);
void crafter_debug_fail(crafter_debug_call call, const char *message);

/* ---- Commands ---- */

/* `parameters` are written as in Python, and say how arguments are checked and converted:
 *     "kind: Literal['bat', 'slime'], x: float = 0, y: float = 0"
 * With NULL, it takes any `key=value`. `doc` may be NULL. A repeated name replaces. */
bool crafter_debug_command(const char *name, const char *parameters, const char *doc,
                           crafter_debug_callback run, void *user);

/* One argument of a command that has not been answered, if you have no JSON parser at hand. A
 * truth is 0 or 1. They give 0 and "" for what is missing or of another type. */
double crafter_debug_number(crafter_debug_call call, const char *name);
const char *crafter_debug_text(crafter_debug_call call, const char *name);

/* ---- Watches: the names that expressions see ---- */

typedef enum crafter_debug_type {
    CRAFTER_DEBUG_BOOL = 1,
    CRAFTER_DEBUG_INT8 = 2,
    CRAFTER_DEBUG_UINT8 = 3,
    CRAFTER_DEBUG_INT16 = 4,
    CRAFTER_DEBUG_UINT16 = 5,
    CRAFTER_DEBUG_INT32 = 6,
    CRAFTER_DEBUG_UINT32 = 7,
    CRAFTER_DEBUG_INT64 = 8,
    CRAFTER_DEBUG_UINT64 = 9,
    CRAFTER_DEBUG_FLOAT = 10,
    CRAFTER_DEBUG_DOUBLE = 11
} crafter_debug_type;

/* Clients read and `set` the number at `address`, which must stay valid until it is unwatched or
 * the session closes. Names with dots make groups: "player.x" and "player.y" are also `player`. */
bool crafter_debug_watch_number(const char *name, crafter_debug_type type, void *address);

/* Anything else. `get`, and `set` unless it is NULL, must answer before they return. */
bool crafter_debug_watch(const char *name, crafter_debug_callback get, crafter_debug_callback set,
                         void *user);

/* A watch, or a whole group. */
void crafter_debug_unwatch(const char *name);

/* ---- Pictures ---- */

/* 8 bits a channel. Alpha is ignored. Zero means the default, and `size` is as in the options. */
typedef struct crafter_debug_pixels {
    size_t size;
    const void *data;
    int width, height;
    const char *format; /* One pixel's bytes in memory order: "RGB" by default, "BGRA", "L"... */
    int stride;         /* Bytes from one row to the next. By default, rows have no padding. */
    bool bottom_up;     /* As glReadPixels gives them. */
} crafter_debug_pixels;

/* `capture` is called for each screenshot. With NULL, the host has no picture. */
bool crafter_debug_set_capture(crafter_debug_callback capture, void *user);
void crafter_debug_return_pixels(crafter_debug_call call, const crafter_debug_pixels *pixels);

/* ---- The timeline ---- */

/* `severity` is "debug", "info", "warning", "error" or "critical"; NULL is "info". */
void crafter_debug_log(const char *severity, const char *message);

#ifdef __cplusplus
}
#endif

#endif
