/* Finds the actors that a cast could touch. The first few searches of a frame test every actor. If
 * more come, the frame gets a tree of boxes, so that a search by each actor does not cost the
 * square of their number. Both ways find just the same actors. */
#pragma once
#include "hits/culling.h"

typedef struct {
    ActorBounds bounds;
    const HistoryFrame *frame;
    SearchKey key;
} BroadPhase;

/* As actor_bounds_between and actor_bounds_as_moved. Valid until the next is made for that frame.
 */
BroadPhase broad_phase_between(const HistoryFrame *frame, const HistoryFrame *other, float amount,
                               Arena *scratch);
BroadPhase broad_phase_as_moved(const HistoryFrame *frame, const World *world, Arena *scratch);

/* Lists indexes of the frame's records, ascending, and returns how many. */
int broad_phase_search(const BroadPhase *broad, const World *world, const SphereCast *cast,
                       int *found);
