/* Resimulates only the actors that a late input can change: its own, and those that a chain of
 * interactions since the checkpoint joins to them. Meanwhile the world holds that subset alone, and
 * the others stay in the present.
 *
 * The subset may now meet an actor that it did not meet before. It then starts again with that one
 * too. If it meets the world, or grows too large, the caller must resimulate the whole world. */
#pragma once
#include "rollback/buffered_ticks.h"

typedef struct Partial Partial;

Partial *partial_new(BufferedTicks *ticks);
void partial_free(Partial *partial);

typedef enum {
    PARTIAL_DONE,
    PARTIAL_REFUSED, /* nothing has changed */
    PARTIAL_FAILED,  /* the world must be restored from a checkpoint up to the input's tick */
} PartialStatus;

/* Takes the subset of a late input to its tick, where the input is to be applied and logged. */
PartialStatus partial_rewind(Partial *partial, const Input *input, int64_t tick);

/* Then brings the subset to the present, and amends what is buffered of the ticks on the way. */
PartialStatus partial_resimulate(Partial *partial);

/* The inputs of one batch may together cost only part of a whole resimulation. Returns what they
 * have cost, in ticks of one actor, and begins the next batch. */
int64_t partial_end_batch(Partial *partial);
