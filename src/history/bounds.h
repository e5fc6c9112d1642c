/* A bounding sphere of an actor's hitboxes, found without evaluating its pose. This is the broad
 * phase of queries, so it may be too large and is never too small.
 *
 * Rotating joints cannot carry a shape beyond the sum of the bones down to it, and a blend of
 * clips has no longer bones than they have. What can go further (additive clips, poses from the
 * pool, stages and physics) adds a BoundsPadding. */
#pragma once
#include "history/history_frame.h"

/* `additive` has a flag for each of the character's clips. */
void bounds_prepare(Arena *arena, Character *character, const bool *additive, int clip_count);

/* A record's bounding radius, as a multiple of the usual one. Between two records, the product will
 * do. */
float bounds_factor(const HistoryFrame *frame, const ActorRecord *record, Arena *scratch);
