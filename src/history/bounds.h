/* How far from an actor's origin its hitboxes can be, found without making its pose. This is the
 * broad phase of queries, so it may say too much and never too little.
 *
 * Turning joints cannot carry a shape beyond the sum of the bones down to it, and a blend of clips
 * has no longer bones than they have. What can go further (additive clips, poses from the pool,
 * stages and physics) adds an excess. */
#pragma once
#include "history/history_frame.h"

/* `additive` has a flag for each of the character's clips. */
void bounds_prepare(Arena *arena, Character *character, const bool *additive, int clip_count);

/* How many times the usual reach a record's can be. Between two records, the product will do. */
float bounds_factor(const HistoryFrame *frame, const ActorRecord *record, Arena *scratch);
