/* A copy in memory of a world's state between ticks. It fits only the world that it was taken from,
 * and only until that reloads. */
#pragma once
#include "world/world.h"

typedef struct Snapshot Snapshot;

Snapshot *snapshot_new(void);
void snapshot_free(Snapshot *snapshot);

/* Overwrites the snapshot, in the memory that it has. Cosmetic physics can be large and decides
 * nothing, so it may be left out; it then starts anew after a restore. */
void snapshot_take(Snapshot *snapshot, World *world, bool cosmetic);

/* Runs no callback and raises no event. An actor that is in both stays at its address. */
void snapshot_restore(const Snapshot *snapshot, World *world);

/* Restores only the cosmetic physics, of the actors that are in both. */
void snapshot_restore_cosmetic(const Snapshot *snapshot, World *world);

/* These are for a world that holds a subset (step/subset_world.h), and a snapshot without cosmetic
 * physics. The first restores the members, with their events and timers. The second replaces them
 * in a snapshot of the same tick; it leaves history to the caller. */
void snapshot_restore_subset(const Snapshot *snapshot, World *world);
void snapshot_amend(Snapshot *snapshot, World *world);
History *snapshot_history(Snapshot *snapshot);
