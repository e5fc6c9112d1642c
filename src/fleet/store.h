/* A fleet's storage in JetStream: keys, saves and events. Every call waits for NATS.
 *
 * Keys are read and written through the bucket's stream. libnats' own calls for them cannot tell a
 * conflict from another failure, and may read from a replica that is behind. */
#pragma once
#include "fleet/jetstream.h"
#include "fleet/world_record.h"

/* Creates what is missing, and leaves the rest as it is. Sets `replicas` to the bucket's. */
bool store_prepare(NatsLink *link, int *replicas, Error *err);

/* `value` is empty if there is no such key. `revision` is what a write must then expect. */
bool store_get(NatsLink *link, const char *key, Buffer *value, uint64_t *revision, Error *err);

/* Each succeeds only if the key is still at `*revision`. A new key may have a `creator`, with which
 * it cannot be created again for two minutes. */
StoreResult store_put(NatsLink *link, const char *key, Bytes value, const char *creator,
                      uint64_t *revision, Error *err);
StoreResult store_remove(NatsLink *link, const char *key, uint64_t revision, Error *err);

typedef LIST(const char *) KeyList;

/* The keys KIND.*, without that prefix, and sorted. */
bool store_list(NatsLink *link, const char *kind, Arena *arena, KeyList *keys, Error *err);

/* Writes the save in chunks, and notes them in `world_record`. They become the world's save once
 * that is stored. `first` is the first chunk's sequence number in the stream. */
bool store_write_save(NatsLink *link, const char *key, Bytes save, WorldRecord *world_record,
                      uint64_t *first, Error *err);
bool store_read_save(NatsLink *link, const char *key, const WorldRecord *world_record, Buffer *save,
                     Error *err);

/* Removes a world's chunks from before a sequence number. */
void store_drop_saves(NatsLink *link, const char *key, uint64_t before);
void store_drop_save(NatsLink *link, const char *key, const FleetId *save);

/* `world_record->save` is empty if there is no such world. */
bool store_get_world_record(NatsLink *link, const char *key, WorldRecord *world_record,
                            uint64_t *revision, Error *err);
StoreResult store_put_world_record(NatsLink *link, const char *key, const WorldRecord *world_record,
                                   uint64_t *revision, Error *err);
