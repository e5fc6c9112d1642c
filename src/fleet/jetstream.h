/* Calls of JetStream that wait out an election, for as long as the link's `patience`. */
#pragma once
#include "fleet/link.h"

/* After FAILED, a write may or may not have happened. */
typedef enum { STORE_DONE, STORE_CONFLICT, STORE_FAILED } StoreResult;

/* Sets `message` to the one of that sequence number, or with 0 to the subject's last; or to NULL.
 */
bool jetstream_get(NatsLink *link, const char *stream, const char *subject, uint64_t sequence,
                   natsMsg **message, Error *err);

/* The same, but adds its body to `out`, and sets `sequence` to its number or to 0. */
bool jetstream_read(NatsLink *link, const char *stream, const char *subject, Buffer *out,
                    uint64_t *sequence, Error *err);

/* Makes a message conditional on the subject's last having that sequence number, or on there being
 * none. */
void jetstream_expect_last(natsMsg *message, uint64_t sequence);

/* A message may be stored twice, unless a condition or its id rules that out. A duplicate id is a
 * conflict. */
StoreResult jetstream_publish(NatsLink *link, natsMsg *message, uint64_t *sequence, Error *err);

/* Publishes on condition that `*sequence` is the subject's last. A subject's first message may have
 * a `first_id`. */
StoreResult jetstream_append_after(NatsLink *link, const char *subject, Bytes body,
                                   const char *first_id, uint64_t *sequence, Error *err);

typedef enum { ACK_STORED, ACK_DUPLICATE, ACK_CONFLICT, ACK_TRY_AGAIN, ACK_REFUSED } JetStreamAck;

/* Reads the reply to a message that was published without waiting. The first two set `sequence`,
 * and the last `err`. */
JetStreamAck jetstream_read_ack(const natsMsg *reply, uint64_t *sequence, Error *err);

/* Removes the messages before that sequence number, or with 0 all. A failure only leaves them. */
void jetstream_purge(NatsLink *link, const char *stream, const char *subject, uint64_t before);

/* The stream's state with the subjects that match, which the caller destroys; or NULL. */
jsStreamInfo *jetstream_list(NatsLink *link, const char *stream, const char *filter, Error *err);
