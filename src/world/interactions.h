/* Which actors read or wrote one another during a tick or an input. Actors that no chain of these
 * joins can be simulated apart, which is what rollback/partial.h does. */
#pragma once
#include <stdbool.h>
#include <stdint.h>

#include "base/memory.h"
#include "math/convex.h"

/* A party is an actor's id, or one of these. The world is whatever cannot be simulated apart. */
#define PARTY_WORLD 0u
/* Those who sought a name that no actor had. Every spawn and despawn joins it to the world. */
#define PARTY_ROSTER (UINT32_MAX - 1)
/* Those who put a table in vars, since tables are ordered by when they were made. */
#define PARTY_TABLES UINT32_MAX

/* Parties, in ascending order. All zeroes is empty. */
typedef LIST(uint32_t) Subset;

bool subset_has(const Subset *subset, uint32_t party);

/* Returns whether it is new. */
bool subset_add(Subset *subset, uint32_t party);

typedef struct {
    uint32_t a, b;
} Interaction;

/* The sphere that a weapon stayed within, or the column that a solid mover did. It interacts with
 * whoever comes near. */
typedef struct {
    uint32_t actor;
    DVec3 centre;
    double radius;
} Reach;

/* All zeroes is none. */
typedef struct {
    LIST(Interaction) pairs;
    LIST(Reach) reaches, movers;
    bool with_all; /* something was read or written that any actor may depend on */
} Interactions;

static inline void interactions_clear(Interactions *interactions)
{
    interactions->pairs.count = interactions->reaches.count = interactions->movers.count = 0;
    interactions->with_all = false;
}

void interactions_add_pair(Interactions *interactions, Interaction pair);
void interactions_add(Interactions *interactions, const Interactions *more);

/* Removes those of a subset that none of them leads out of. */
void interactions_remove(Interactions *interactions, const Subset *subset);

/* Adds parties that interacted with the subset's, until it has `most`. Returns whether it grew. */
bool interactions_extend(const Interactions *interactions, Subset *subset, int most);
void interactions_free(Interactions *interactions);
