/* A world's log in JetStream, as its owner takes it over and cuts it. Every call waits for NATS.
 *
 * Each entry is written on condition that the one before it is the subject's last. So once a new
 * owner has written a fence, no earlier one can add anything. */
#pragma once
#include "fleet/log_entry.h"
#include "fleet/store.h"

/* In a stored batch of events: how many bytes of its term's events there are up to its end. */
#define EVENTS_END_HEADER "Animd-End"

NatsSubject log_subject(const NatsLink *link, const char *key);
NatsSubject events_subject(const NatsLink *link, const char *key);

/* A batch that is stored only if `after` is the number of the subject's last, so that a copy is
 * refused however late it comes. Of two that race and begin at the same place, one is stored. */
natsMsg *events_message(const MessageHeaders *headers, uint64_t after, uint64_t start, Bytes lines);

/* As many whole lines as fit, and at least one. */
Bytes first_lines(Bytes lines, size_t room);

/* Writes a fence, if the world's key is still at the revision `term`. Sets `fence` to its sequence
 * number. */
bool log_store_fence(NatsLink *link, const char *key, uint64_t term, uint64_t log, uint64_t *fence,
                     Error *err);

/* Reads the entries up to the fence. */
bool log_store_recover(NatsLink *link, uint64_t fence, RecoveredLog *recovered, Error *err);

/* Stores those of the recovered events that their stream lacks. */
bool events_complete(NatsLink *link, const char *key, const RecoveredLog *recovered, Error *err);

/* Sets `end` to how many bytes of that term's events their stream has, and `sequence` to the number
 * of the world's last batch, or to 0. */
bool events_read_end(NatsLink *link, const char *key, uint64_t term, uint64_t *end,
                     uint64_t *sequence, Error *err);

/* Adds the last entry to `entry`. With none, `sequence` is 0. */
bool log_store_read_last(NatsLink *link, const char *key, Buffer *entry, uint64_t *sequence,
                         Error *err);
void log_store_cut(NatsLink *link, const char *key, uint64_t before);
