#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "tee.h"

enum {
    CHUNK = 16384,
    /* More than any pipe holds. A child that writes without end must not keep a sync going. */
    MOST_PER_SYNC = 2 << 20,
};

struct cd_tee {
    int source, sink;
    pthread_t thread;

    /* Held from each read to the end of its write, which keeps the order. May be held for as
     * long as the sink blocks. Taken before `keeping`, never after. */
    pthread_mutex_t forwarding;
    bool ended;    /* the source has no writer left */
    bool detached; /* the thread frees the tee */

    /* Guards the ring, and is never held while blocked. */
    pthread_mutex_t keeping;
    pthread_cond_t news;
    bool interrupted;
    size_t capacity, start, length, dropped;
    char ring[];
};

static size_t least(size_t a, size_t b) { return a < b ? a : b; }

static void keep(cd_tee *tee, const char *data, size_t size) {
    pthread_mutex_lock(&tee->keeping);
    while (size > 0) {
        size_t end = (tee->start + tee->length) % tee->capacity;
        size_t part = least(size, tee->capacity - end);
        memcpy(tee->ring + end, data, part);
        tee->length += part;
        if (tee->length > tee->capacity) {
            size_t excess = tee->length - tee->capacity;
            tee->start = (tee->start + excess) % tee->capacity;
            tee->length = tee->capacity;
            tee->dropped += excess;
        }
        data += part;
        size -= part;
    }
    pthread_cond_signal(&tee->news);
    pthread_mutex_unlock(&tee->keeping);
}

static void await_descriptor(int descriptor, short event) {
    struct pollfd wanted = {.fd = descriptor, .events = event};
    poll(&wanted, 1, -1);
}

/* A sink that is gone loses the output, as it would have without us. */
static void write_all(int sink, const char *data, size_t size) {
    while (size > 0) {
        ssize_t written = write(sink, data, size);
        if (written >= 0) {
            data += written;
            size -= (size_t)written;
        } else if (errno == EAGAIN) {
            await_descriptor(sink, POLLOUT);
        } else if (errno != EINTR) {
            return;
        }
    }
}

/* Call with `forwarding` held. */
static void forward(cd_tee *tee, size_t most) {
    char chunk[CHUNK];
    for (size_t done = 0; done < most && !tee->ended;) {
        ssize_t size = read(tee->source, chunk, sizeof chunk);
        if (size > 0) {
            keep(tee, chunk, (size_t)size);
            write_all(tee->sink, chunk, (size_t)size);
            done += (size_t)size;
        } else if (size < 0 && errno == EAGAIN) {
            return;
        } else if (size == 0 || errno != EINTR) { /* A terminal reports its end as EIO. */
            tee->ended = true;
        }
    }
}

static void free_tee(cd_tee *tee) {
    pthread_mutex_destroy(&tee->forwarding);
    pthread_mutex_destroy(&tee->keeping);
    pthread_cond_destroy(&tee->news);
    free(tee);
}

static void close_and_free(cd_tee *tee) {
    close(tee->source);
    close(tee->sink);
    free_tee(tee);
}

static void *run(void *argument) {
    cd_tee *tee = argument;
    bool ended = false, detached = false;
    while (!ended) {
        await_descriptor(tee->source, POLLIN);
        pthread_mutex_lock(&tee->forwarding);
        forward(tee, CHUNK);
        ended = tee->ended;
        detached = tee->detached;
        pthread_mutex_unlock(&tee->forwarding);
    }
    if (detached) close_and_free(tee);
    return NULL;
}

cd_tee *cd_tee_start(int source, int sink, size_t capacity) {
    if (capacity == 0) {
        errno = EINVAL;
        return NULL;
    }
    int flags = fcntl(source, F_GETFL);
    if (flags < 0 || fcntl(source, F_SETFL, flags | O_NONBLOCK) < 0) return NULL;
    cd_tee *tee = calloc(1, sizeof *tee + capacity);
    if (tee == NULL) return NULL;
    tee->source = source;
    tee->sink = sink;
    tee->capacity = capacity;
    pthread_mutex_init(&tee->forwarding, NULL);
    pthread_mutex_init(&tee->keeping, NULL);
    pthread_cond_init(&tee->news, NULL);

    /* The host's signals are for the host's threads. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = pthread_create(&tee->thread, NULL, run, tee);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (failure) {
        free_tee(tee);
        errno = failure;
        return NULL;
    }
    return tee;
}

void cd_tee_sync(cd_tee *tee) {
    pthread_mutex_lock(&tee->forwarding);
    forward(tee, MOST_PER_SYNC);
    pthread_mutex_unlock(&tee->forwarding);
}

int cd_tee_wait(cd_tee *tee) {
    pthread_mutex_lock(&tee->keeping);
    while (tee->length == 0 && !tee->interrupted) pthread_cond_wait(&tee->news, &tee->keeping);
    bool interrupted = tee->interrupted;
    pthread_mutex_unlock(&tee->keeping);
    return !interrupted;
}

void cd_tee_interrupt(cd_tee *tee) {
    pthread_mutex_lock(&tee->keeping);
    tee->interrupted = true;
    pthread_cond_broadcast(&tee->news);
    pthread_mutex_unlock(&tee->keeping);
}

size_t cd_tee_take(cd_tee *tee, char *out, size_t size, size_t *dropped) {
    pthread_mutex_lock(&tee->keeping);
    size = least(size, tee->length);
    size_t first = least(size, tee->capacity - tee->start);
    memcpy(out, tee->ring + tee->start, first);
    memcpy(out + first, tee->ring, size - first);
    tee->start = (tee->start + size) % tee->capacity;
    tee->length -= size;
    *dropped = tee->dropped;
    tee->dropped = 0;
    pthread_mutex_unlock(&tee->keeping);
    return size;
}

void cd_tee_release(cd_tee *tee) {
    pthread_t thread = tee->thread; /* Once it is detached, the tee may be gone. */
    pthread_mutex_lock(&tee->forwarding);
    forward(tee, MOST_PER_SYNC);
    bool ended = tee->ended;
    tee->detached = !ended;
    pthread_mutex_unlock(&tee->forwarding);
    if (ended) {
        pthread_join(thread, NULL);
        close_and_free(tee);
    } else {
        pthread_detach(thread);
    }
}
