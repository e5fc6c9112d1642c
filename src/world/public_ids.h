/* The numbers by which clients know actors.
 *
 * An actor's own id is its place in the order of spawning, which a restore or a late input can give
 * to another. A public id never goes to another, and a spawn that is undone and then happens again
 * gets the one that it had. It is no part of the simulation, and until something is undone the two
 * are equal. */
#pragma once
#include <stdint.h>

#include "base/hash_index.h"

typedef struct Actor Actor;

typedef struct {
    uint64_t key; /* from spawn_key */
    uint32_t id, public_id;
} SpawnRecord;

typedef LIST(SpawnRecord) SpawnList;

/* All zeroes is empty. */
typedef struct {
    uint32_t last;
    SpawnList done, undone; /* the latest of each */
    HashIndex undone_keys;
    int claimed; /* of the undone, which stay in their list for a while with the public id 0 */
    LIST(Actor *) sorted;
    uint64_t sorted_version; /* the world's actors_version when `sorted` was filled, plus one */
} PublicIds;

uint64_t spawn_key(int64_t tick, const char *character, const char *name);

/* For the spawn that has just given an actor `id`. */
uint32_t public_ids_issue(PublicIds *ids, uint64_t key, uint32_t id);

/* For a spawn that is still to come. */
uint32_t public_ids_reserve(PublicIds *ids, uint64_t key);

/* Notes that the spawns after that of `last_id` are undone. */
void public_ids_rewind(PublicIds *ids, uint32_t last_id);

/* For a save: those that are undone or still to come, oldest first, for the caller to free. And to
 * add one of them again. */
SpawnList public_ids_promised(const PublicIds *ids);
void public_ids_promise(PublicIds *ids, SpawnRecord record);

PublicIds public_ids_copy(const PublicIds *ids);
void public_ids_free(PublicIds *ids);
