/* A C99 host that uses all of the header. It prints what a test needs to know. */
#define _POSIX_C_SOURCE 200809L
#include <crafter_debug.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static int64_t ticks;
static uint8_t health = 200;
static float speed = 0.1f;
static bool is_alive = true;
static char title[64] = "\"start\"";
static crafter_debug_call slow, picture;
static int frames_to_go;
static volatile sig_atomic_t is_interrupted;

static void interrupt(int number) { is_interrupted = number; }
static void say_quit(void *user) { puts(user); }
static void say_error(const char *message, void *user) { printf("%s: %s\n", (char *)user, message); }

static void echo(crafter_debug_call call, const char *json, void *user) {
    crafter_debug_return(call, user ? user : json);
    crafter_debug_fail(call, "too late");
}

static void later(crafter_debug_call call, const char *json, void *kept) {
    (void)json;
    *(crafter_debug_call *)kept = call;
    frames_to_go = 3;
}

static void get_title(crafter_debug_call call, const char *json, void *user) {
    (void)json, (void)user;
    crafter_debug_return(call, title);
}

static void set_title(crafter_debug_call call, const char *json, void *user) {
    (void)user;
    snprintf(title, sizeof title, "%s", json);
    crafter_debug_return(call, NULL);
}

static void act(crafter_debug_call call, const char *json, void *user) {
    (void)json, (void)user;
    const char *what = crafter_debug_text(call, "what");
    if (!strcmp(what, "exit")) exit(4);
    if (!strcmp(what, "pause")) crafter_debug_pause("asked to");
    if (!strcmp(what, "unwatch")) crafter_debug_unwatch("player.health");
    if (!strcmp(what, "fork")) {
        pid_t child = fork();
        if (!child) exit(crafter_debug_advance() ? 0 : 1);
        waitpid(child, NULL, 0);
    }
    crafter_debug_return(call, NULL);
}

static void answer_late(void) {
    /* Two rows of one pixel, padded, from the bottom up. */
    static const unsigned char rows[] = {0, 0, 255, 9, 9, 255, 0, 0};
    crafter_debug_pixels pixels = {sizeof pixels, rows, 1, 2, "BGR", 5, true};
    crafter_debug_return(slow, "\"done\"");
    crafter_debug_return_pixels(picture, &pixels);
}

int main(int argc, char **argv) {
    const char *mode = argc > 1 ? argv[1] : "";
    crafter_debug_options options = {0};
    options.size = !strcmp(mode, "old") ? offsetof(crafter_debug_options, port) : sizeof options;
    options.name = "native";
    options.start_paused = true;
    options.capture_stdio = !strcmp(mode, "daemon");
    options.on_quit = say_quit;
    options.on_error = !strcmp(mode, "mistakes") ? say_error : NULL;
    options.user = "user";
    if (!strcmp(mode, "handler")) signal(SIGINT, interrupt);
    if (!crafter_debug_open(&options)) {
        crafter_debug_pump(0);
        printf("%d %d %d\n", crafter_debug_advance(), crafter_debug_paused(), crafter_debug_take_steps());
        return 0;
    }
    if (!strcmp(mode, "daemon")) {
        pid_t parent = getpid();
        if (fork()) return 0;
        while (getppid() == parent) continue;
        return printf("%200000d\n", 1) < 0;
    }
    if (!strcmp(mode, "mistakes")) {
        crafter_debug_command("bad", "x: = 1", NULL, echo, NULL);
        crafter_debug_watch_number("nowhere", CRAFTER_DEBUG_INT8, NULL);
        crafter_debug_watch(NULL, echo, NULL, NULL);
        crafter_debug_open(&options);
        crafter_debug_close();
        return !crafter_debug_open(NULL);
    }
    crafter_debug_command("echo", NULL, NULL, echo, NULL);
    crafter_debug_command("typed", "n: int, at: tuple[float, float] = (0, 0)", "Help.", echo, NULL);
    crafter_debug_command("broken", "", NULL, echo, "{oops");
    crafter_debug_command("slow", "", NULL, later, &slow);
    crafter_debug_command("act", "what: str", NULL, act, NULL);
    crafter_debug_watch_number("ticks", CRAFTER_DEBUG_INT64, &ticks);
    crafter_debug_watch_number("player.health", CRAFTER_DEBUG_UINT8, &health);
    crafter_debug_watch_number("player.body.speed", CRAFTER_DEBUG_FLOAT, &speed);
    crafter_debug_watch_number("player.is_alive", CRAFTER_DEBUG_BOOL, &is_alive);
    crafter_debug_watch("title", get_title, set_title, NULL);
    crafter_debug_set_capture(later, &picture);
    crafter_debug_log("warning", "caf\xc3\xa9 \xff");

    while (!crafter_debug_quit_requested() && !is_interrupted) {
        crafter_debug_pump(0.05);
        if (frames_to_go && !--frames_to_go) answer_late();
        if (!crafter_debug_paused()) ticks += crafter_debug_advance();
        for (int steps; (steps = crafter_debug_take_steps());) ticks += steps;
    }
    return is_interrupted;
}
