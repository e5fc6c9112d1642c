/* Keeps a connection's frames from queueing on a slow link, wherever on the way the queue would be.
 *
 * The client acknowledges what has reached it. From that the pacer learns the link's round trip and
 * its time for a byte, predicts the queue, and has frames skipped while there is one. A connection
 * is ordered, so an acknowledgement covers all earlier frames. One that acknowledges nothing is
 * never paced.
 *
 * Times are seconds on a steady clock. Any thread may use a pacer, and each function takes NULL. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Pacer Pacer;

typedef struct {
    uint32_t subscription, sequence;
} FrameId;

/* The clock that the daemon paces by. */
double pacer_now(void);

Pacer *pacer_new(void);
void pacer_free(Pacer *pacer);

/* Whether the subscription's next frame should be sent. If not, it counts as skipped. */
bool pacer_allows(Pacer *pacer, uint32_t subscription, double now);
void pacer_sent(Pacer *pacer, FrameId frame, size_t size, double now);

/* Whether frames have been skipped lately, or a key frame of this size might cause that. */
bool pacer_is_slow(Pacer *pacer, size_t key_size, double now);

/* A connection's acknowledgements wait behind its own world.step, so it is not paced meanwhile. */
void pacer_set_stepping(Pacer *pacer, bool stepping);

/* Pacing starts with this, or with the first acknowledgement. Returns as that does. */
bool pacer_start(Pacer *pacer, double now);

/* `frame` is NULL to answer a report. It may have lain unread at the client
 * for `waited`. Returns true if the client must now be sent a report of `lag`, a frame's time on
 * the way. Reports are small, so their answers measure the bare round trip. */
bool pacer_acknowledge(Pacer *pacer, const FrameId *frame, double waited, double now, double *lag);
