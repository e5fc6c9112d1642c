/* Calls of JetStream that wait out an election, for as long as the link's `patience`. */
#pragma once
#include "fleet/link.h"

/* After FAILED, a write may or may not have happened. */
typedef enum { STORE_DONE, STORE_CONFLICT, STORE_FAILED } StoreResult;

/* Adds the subject's last message to `out`, and sets `sequence`, which stays 0 if there is none. If
 * `sequence` is not 0, reads that message. */
bool jetstream_read(NatsLink *link, const char *stream, const char *subject, Buffer *out,
                    uint64_t *sequence, Error *err);

/* `expectation` may be NULL. A message may be stored twice unless that rules it out. */
StoreResult jetstream_append(NatsLink *link, const char *subject, Bytes body,
                             jsPubOptions *expectation, uint64_t *sequence, Error *err);

/* The id for a message that expects the subject's last to be `sequence`. A cluster of nats-server
 * 2.9 checks that expectation before the write is agreed on, so two that race can both pass. Ids
 * are checked afterwards, so only one of them is stored. */
NatsSubject jetstream_successor_id(const char *subject, uint64_t sequence);

/* Removes the messages before that sequence number, or with 0 all. A failure only leaves them. */
void jetstream_purge(NatsLink *link, const char *stream, const char *subject, uint64_t before);

/* The stream's state with the subjects that match, which the caller destroys; or NULL. */
jsStreamInfo *jetstream_list(NatsLink *link, const char *stream, const char *filter, Error *err);
