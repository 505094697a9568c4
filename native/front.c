/* The library that a host links. It needs no Python to load, so a host starts even without one.
 * The session lives in a second library beside it, which is loaded by the first open. */
#define _GNU_SOURCE
#include "crafter_debug.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "bridge.h"

typedef bool (*cd_start_function)(cd_bridge *, char *, size_t);

static pthread_once_t starting = PTHREAD_ONCE_INIT;
static cd_bridge python;      /* These three are written once, under `starting`. */
static bool has_started;
static char why_not[1024];
static bool is_open;          /* atomic */
static crafter_debug_options chosen;
static char folder[4096];     /* ours, with its last slash */
static int real_output[] = {-1, -1}; /* copies of descriptors 1 and 2, while those are captured */

/* At once, since the path that we were loaded by may be relative to a folder that the host leaves. */
__attribute__((constructor)) static void find_folder(void) {
    Dl_info here;
    char *path = dladdr(&python, &here) ? realpath(here.dli_fname, NULL) : NULL;
    if (path) snprintf(folder, sizeof folder, "%.*s", (int)(strrchr(path, '/') + 1 - path), path);
    free(path);
}

static void keep_real_output(bool keep) {
    for (int at = 0; at < 2; at++) {
        if (real_output[at] >= 0) close(real_output[at]);
        real_output[at] = keep ? fcntl(at + 1, F_DUPFD_CLOEXEC, 3) : -1;
    }
}

static bool has_session(void) { return __atomic_load_n(&is_open, __ATOMIC_ACQUIRE); }
static void set_open(bool open) { __atomic_store_n(&is_open, open, __ATOMIC_RELEASE); }

static void report_to(const crafter_debug_options *options, const char *message) {
    if (options->on_error) {
        options->on_error(message, options->user);
    } else {
        fprintf(stderr, "crafter-debug: %s\n", message);
    }
}

static void report(const char *message) { report_to(&chosen, message); }

/* None of Python's threads has come along, and one of them may have held its lock. */
static void leave_to_parent(void) {
    for (int at = 0; at < 2; at++) {
        if (real_output[at] >= 0) dup2(real_output[at], at + 1); /* It may outlive the reader. */
    }
    set_open(false);
    has_started = false;
    snprintf(why_not, sizeof why_not, "Python does not survive a fork");
}

static void start(void) {
    char path[sizeof folder + sizeof CD_PYTHON_LIBRARY];
    snprintf(path, sizeof path, "%s%s", folder, CD_PYTHON_LIBRARY);
    /* Global, or Python's extension modules would not find Python. */
    void *library = dlopen(path, RTLD_NOW | RTLD_GLOBAL);
    cd_start_function start_python = NULL;
    if (library) *(void **)&start_python = dlsym(library, "cd_start");
    if (!start_python) {
        snprintf(why_not, sizeof why_not, "%s", dlerror());
    } else if ((has_started = start_python(&python, why_not, sizeof why_not))) {
        atexit(crafter_debug_close); /* Python's own atexit never runs. */
        pthread_atfork(NULL, NULL, leave_to_parent);
    }
}

bool crafter_debug_open(const crafter_debug_options *given) {
    crafter_debug_options options = {0};
    if (given && given->size < sizeof given->size) {
        report_to(&options, "Set `size` in the options, to their sizeof. Running without a session.");
        return false;
    }
    if (given) memcpy(&options, given, given->size < sizeof options ? given->size : sizeof options);
    if (has_session()) {
        report_to(&options, "A session is open, and a process has one at a time. Close it first.");
        return false;
    }
    chosen = options;

    /* Python takes over Ctrl-C on importing `signal`. And its threads inherit this mask, so that
     * no signal of the host's is delivered to them. */
    struct sigaction on_interrupt;
    sigset_t all, mask;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &mask);
    sigaction(SIGINT, NULL, &on_interrupt);
    pthread_once(&starting, start);
    keep_real_output(chosen.capture_stdio);
    set_open(has_started && python.open(&chosen, report));
    if (!has_session()) keep_real_output(false);
    sigaction(SIGINT, &on_interrupt, NULL);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);

    if (!has_started) {
        char message[sizeof why_not + 128];
        snprintf(message, sizeof message,
                 "Python cannot start (%s). Running without a session. "
                 "Try `crafter-debug native build` again.",
                 why_not);
        report(message);
    }
    return has_session();
}

void crafter_debug_close(void) {
    if (!__atomic_exchange_n(&is_open, false, __ATOMIC_ACQ_REL)) return;
    python.close();
    keep_real_output(false);
}

void crafter_debug_pump(double wait) {
    if (has_session()) python.pump(wait);
}

bool crafter_debug_advance(void) { return !has_session() || python.advance(); }
bool crafter_debug_paused(void) { return has_session() && python.paused(); }
int crafter_debug_take_steps(void) { return has_session() ? python.take_steps() : 0; }
bool crafter_debug_stepping(void) { return has_session() && python.stepping(); }
bool crafter_debug_quit_requested(void) { return has_session() && python.quit_requested(); }

void crafter_debug_pause(const char *reason) {
    if (has_session()) python.pause(reason);
}

void crafter_debug_return(crafter_debug_call call, const char *json) {
    if (has_session()) python.give(call, json);
}

void crafter_debug_fail(crafter_debug_call call, const char *message) {
    if (has_session()) python.fail(call, message);
}

bool crafter_debug_command(const char *name, const char *parameters, const char *doc,
                           crafter_debug_callback run, void *user) {
    return has_session() && python.command(name, parameters, doc, run, user);
}

double crafter_debug_number(crafter_debug_call call, const char *name) {
    return has_session() ? python.number(call, name) : 0;
}

const char *crafter_debug_text(crafter_debug_call call, const char *name) {
    const char *text = has_session() ? python.text(call, name) : NULL;
    return text ? text : "";
}

bool crafter_debug_watch_number(const char *name, crafter_debug_type type, void *address) {
    return has_session() && python.watch_number(name, (int)type, address);
}

bool crafter_debug_watch(const char *name, crafter_debug_callback get, crafter_debug_callback set,
                         void *user) {
    return has_session() && python.watch(name, get, set, user);
}

void crafter_debug_unwatch(const char *name) {
    if (has_session()) python.unwatch(name);
}

bool crafter_debug_set_capture(crafter_debug_callback capture, void *user) {
    return has_session() && python.set_capture(capture, user);
}

void crafter_debug_return_pixels(crafter_debug_call call, const crafter_debug_pixels *given) {
    crafter_debug_pixels pixels = {0};
    if (given) memcpy(&pixels, given, given->size < sizeof pixels ? given->size : sizeof pixels);
    if (has_session()) python.give_pixels(call, &pixels);
}

void crafter_debug_log(const char *severity, const char *message) {
    if (has_session()) python.log(severity, message);
}
