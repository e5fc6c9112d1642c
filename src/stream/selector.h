/* Finds the actors that a selection holds. It remembers the last ones, for the hysteresis at the
 * edges. Guarded by the world's lock. */
#pragma once
#include "stream/actor_index.h"
#include "stream/selection.h"

typedef struct {
    Actor *actor;    /* valid until the world next changes */
    uint32_t id;     /* public */
    uint32_t own_id; /* as events have it */
    uint64_t name_hash;
    int tier; /* 0 for full detail, or one more than an index into selector_tiers */
} SelectedActor;

typedef LIST(SelectedActor) SelectedActors;

typedef struct Selector Selector;

/* Copies the selection. With `within`, it holds only actors that that one holds, and cannot follow
 * any other. Both `index` and `within` must outlive it. */
Selector *selector_new(ActorIndex *index, const Selection *selection, Selector *within);
void selector_free(Selector *selector);

/* Another with the same selection, that holds the same actors. */
Selector *selector_copy(const Selector *selector);

const Selection *selector_selection(const Selector *selector);

/* Copies the selection, which may refer to the present one's names. It acts from the next update.
 */
void selector_set(Selector *selector, const Selection *selection);

/* The selection whose tiers apply: that of `within` if it has any, and otherwise its own. */
const Selection *selector_tiers(const Selector *selector);

/* The actors that it holds now, in order of public id. It updates `within` first. Nothing is done
 * twice while the index and the selections stay as they are. */
const SelectedActors *selector_update(Selector *selector);

/* One of those of the last update, or NULL. */
const SelectedActor *selector_find(const Selector *selector, uint32_t public_id);

/* Whether the event's actor was among those of the last update, or was dropped by that update
 * because it had despawned. */
bool selector_covers(Selector *selector, const Event *event);
