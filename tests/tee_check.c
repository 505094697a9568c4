/* Drives the tee from C, so that it can run under the sanitizers. Exits 0 if all holds. */

#include <assert.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "tee.h"

enum { TOTAL = 3000000, CAPACITY = 1021 };

static char byte_at(size_t position) { return (char)(position % 251); }

static cd_tee *start(int *in, int *out) {
    int source[2], sink[2];
    assert(pipe(source) == 0 && pipe(sink) == 0);
    *in = source[1];
    *out = sink[0];
    cd_tee *tee = cd_tee_start(source[0], sink[1], CAPACITY);
    assert(tee != NULL);
    return tee;
}

static void *read_everything(void *descriptor) {
    char data[5000];
    size_t position = 0;
    for (ssize_t size; (size = read(*(int *)descriptor, data, sizeof data)) > 0;)
        for (ssize_t i = 0; i < size; i++) assert(data[i] == byte_at(position++));
    assert(position == TOTAL);
    return NULL;
}

static size_t taken_so_far;

static size_t take_some(cd_tee *tee) {
    char data[300];
    size_t dropped, size = cd_tee_take(tee, data, sizeof data, &dropped);
    taken_so_far += dropped;
    for (size_t i = 0; i < size; i++) assert(data[i] == byte_at(taken_so_far++));
    return size;
}

static void *take_until_interrupted(void *tee) {
    while (cd_tee_wait(tee)) take_some(tee);
    return NULL;
}

static void every_byte_is_forwarded_and_either_kept_or_counted(void) {
    int in, out;
    cd_tee *tee = start(&in, &out);
    pthread_t reader, taker;
    pthread_create(&reader, NULL, read_everything, &out);
    pthread_create(&taker, NULL, take_until_interrupted, tee);
    char data[40000];
    for (size_t position = 0, turn = 0; position < TOTAL; turn++) {
        size_t size = 1 + turn * turn * 37 % sizeof data;
        if (size > TOTAL - position) size = TOTAL - position;
        for (size_t i = 0; i < size; i++) data[i] = byte_at(position++);
        assert(write(in, data, size) == (ssize_t)size);
        if (turn % 3 == 0) cd_tee_sync(tee);
    }
    close(in);
    cd_tee_sync(tee);
    cd_tee_interrupt(tee);
    pthread_join(taker, NULL);
    while (take_some(tee)) continue;
    assert(taken_so_far == TOTAL);
    cd_tee_release(tee);
    pthread_join(reader, NULL);
    close(out);
}

static void forwarding_outlives_a_release_while_a_writer_is_left(void) {
    int in, out;
    char data[8];
    cd_tee_release(start(&in, &out));
    assert(write(in, "late", 4) == 4);
    close(in);
    assert(read(out, data, sizeof data) == 4 && memcmp(data, "late", 4) == 0);
    assert(read(out, data, sizeof data) == 0);
    close(out);
}

int main(void) {
    assert(cd_tee_start(-1, 1, CAPACITY) == NULL && cd_tee_start(0, 1, 0) == NULL);
    for (int i = 0; i < 200; i++) forwarding_outlives_a_release_while_a_writer_is_left();
    every_byte_is_forwarded_and_either_kept_or_counted();
    puts("all held");
}
