/* The input that sets the params and transforms of many actors at once. Its entries stay as they
 * are in the message of protocol/binary.md, so a kept one takes little more memory than that. */
#pragma once
#include "base/bulk_format.h"
#include "world/actor.h"

typedef struct {
    Bytes types; /* a BulkType for each param that it names */
    Bytes names; /* of those params, each with a zero byte after it */
    Bytes entries;
    /* From a file of a version in which an entry that failed made the whole message fail. */
    bool all_or_nothing;
} BulkInput;

/* The public ids of entries that were passed over, and why the first was. */
typedef struct {
    uint32_t *ids;
    int count;
    Error first;
} SkippedEntries;

/* The entries may be any bytes. The other functions need ones that have passed this. `world` may be
 * NULL: it only gives an error the name of the actor whose entry is malformed. */
bool bulk_input_check_layout(const BulkInput *bulk, int entry_count, World *world, Error *err);

/* For a new message. Fails for a mistake of the client's, such as an unknown param or an id that
 * was never given out, but not for the state that an actor is in. */
bool bulk_input_check(const BulkInput *bulk, World *world, Error *err);

/* Applies each entry that its own actor can take, and passes over the others. The result's ids are
 * in the world's scratch memory. */
void bulk_input_apply(const BulkInput *bulk, World *world, SkippedEntries *skipped);

void bulk_input_add_parties(const BulkInput *bulk, World *world, Subset *subset, int most);
