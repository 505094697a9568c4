/* Forwards what arrives on one descriptor to another, and keeps a copy of the latest of it.
 *
 * Its thread never needs the GIL, so native code that holds the GIL can write without end.
 * This file is also cffi's declarations, so it has no preprocessor lines.
 */

typedef struct cd_tee cd_tee;

/* Takes over `source` and `sink`, and closes them in the end. Keeps up to `capacity` bytes.
 * Returns NULL and sets errno if it cannot start; the descriptors then stay the caller's. */
cd_tee *cd_tee_start(int source, int sink, size_t capacity);

/* Returns once everything written to the source before this call is forwarded and kept. */
void cd_tee_sync(cd_tee *tee);

/* Waits until there is something to take. Returns 0 once cd_tee_interrupt has been called. */
int cd_tee_wait(cd_tee *tee);
void cd_tee_interrupt(cd_tee *tee);

/* Moves up to `size` of the oldest kept bytes to `out`, and returns how many.
 * `*dropped` is set to the number of bytes before them that there was no room to keep. */
size_t cd_tee_take(cd_tee *tee, char *out, size_t size, size_t *dropped);

/* The last call. If another process still holds the source's other end, forwarding goes on in
 * the background until it lets go; this never waits for that. */
void cd_tee_release(cd_tee *tee);
