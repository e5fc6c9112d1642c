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

/* Of two batches that begin at the same place, JetStream stores one. */
natsMsg *events_message(const MessageHeaders *headers, uint64_t start, Bytes lines);

/* As many whole lines as fit, and at least one. */
Bytes first_lines(Bytes lines, size_t room);

/* Writes a fence, if the world's key is still at the revision `term`. Sets `fence` to its sequence
 * number. */
bool log_store_fence(NatsLink *link, const char *key, uint64_t term, uint64_t log, uint64_t *fence,
                     Error *err);

/* Reads the entries up to the fence, and stores those of their events that had not been. */
bool log_store_recover(NatsLink *link, const char *key, uint64_t fence, RecoveredLog *recovered,
                       Error *err);

/* Adds the last entry to `entry`. With none, `sequence` is 0. */
bool log_store_read_last(NatsLink *link, const char *key, Buffer *entry, uint64_t *sequence,
                         Error *err);
void log_store_cut(NatsLink *link, const char *key, uint64_t before);
