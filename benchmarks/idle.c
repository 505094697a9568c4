/* Prints the seconds that one pump and advance take. With an argument, a session is open. */
#include <crafter_debug.h>
#include <stdio.h>
#include <time.h>

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

int main(int argc, char **argv) {
    const int frames = 200000;
    if (argc > 1 && !crafter_debug_open(NULL)) return 1;
    double began = now();
    for (int frame = 0; frame < frames; frame++) {
        crafter_debug_pump(0);
        crafter_debug_advance();
    }
    printf("%g\n", (now() - began) / frames);
}
