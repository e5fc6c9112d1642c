/* Inputs for ticks that are still to come. Those that are not yet due cost a tick nothing. All
 * zeroes is empty. */
#pragma once
#include "base/due_queue.h"
#include "rollback/input_list.h"

typedef struct PendingInput {
    DueEntry entry;
    KeptInput kept;
    struct PendingInput *older_spawn, **link; /* a spawn's place in its bucket */
} PendingInput;

typedef struct {
    DueQueue queue;
    size_t bytes;
    int64_t lua_bytes;     /* the sum of the inputs' */
    PendingInput **spawns; /* a hash table by the actor's name */
    int bucket_count;
} PendingInputs;

/* In order of arrival. */
#define FOR_EACH_PENDING(each, pending)                                                            \
    for (PendingInput * (each) = (PendingInput *)(pending)->queue.first; (each);                   \
         (each) = (PendingInput *)(each)->entry.next)

/* As input_check_early. Its actor must exist, or be spawned by then by one of `pending`. */
bool pending_inputs_check(const PendingInputs *pending, const Input *input, World *world,
                          Error *err);

/* Adds a deep copy. A spawn must have a name. */
void pending_inputs_add(PendingInputs *pending, int64_t tick, const Input *input);

/* Moves those that are due by `tick` to the end of `to`. */
void pending_inputs_take(PendingInputs *pending, int64_t tick, InputList *to);

/* Replaces the contents of `to` with deep copies of those that are due by `tick`. */
void pending_inputs_copy(PendingInputs *to, const PendingInputs *from, int64_t tick);

/* Leaves it empty. */
void pending_inputs_free(PendingInputs *pending);
