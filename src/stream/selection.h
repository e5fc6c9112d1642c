/* Which actors a subscription or a view holds, and in what detail. A plain value. */
#pragma once
#include "world/world.h"

enum { MAX_TIERS = 4 };

/* How far past an edge an actor stays in, as a part of the edge's distance. It applies to a sphere
 * that follows an actor, unless that has a margin of its own, and to tiers. */
#define HYSTERESIS 0.1

typedef struct {
    char actor[MAX_NAME_LENGTH + 1]; /* that it follows, or empty to stay at `position` */
    double position[3], radius;
    double margin; /* an actor enters at `radius`, and leaves this much further out */
} Near;

/* The detail of actors that are further than `distance` from the sphere's centre. */
typedef struct {
    double distance;
    double rate, precision; /* each is 0 where it is the subscription's */
} Tier;

/* It holds those of `actors` that are within `near`, and those of `always`, less `hidden`. All
 * zeroes holds every actor. Names are sorted, and have no repeats. */
typedef struct {
    const Names *actors;          /* NULL for all */
    const Names *always, *hidden; /* NULL for none */
    bool has_near;
    Near near;
    int tier_count;        /* 0 without `near` */
    Tier tiers[MAX_TIERS]; /* by rising distance; none is finer than the one before */
} Selection;

/* Sorts `texts`, and returns them without repeats, in `arena`. */
const Names *sorted_names(Arena *arena, const char **texts, int count);

/* NULL stays NULL. */
const Names *copy_names(Arena *arena, const Names *names);
bool same_names(const Names *a, const Names *b);
uint64_t hash_names(uint64_t hash, const Names *names);

/* Whether the lists let it hold an actor of that name, wherever that may be. */
bool selection_allows(const Selection *selection, const char *name);

/* Makes it hold, or never hold, these actors. The new lists live in `arena`. */
void selection_add(Selection *selection, const Names *names, Arena *arena);
void selection_remove(Selection *selection, const Names *names, Arena *arena);

uint64_t selection_hash(const Selection *selection, uint64_t hash);

/* The ticks between a tier's records in a subscription with frames every `interval` ticks. It is a
 * multiple of that. */
uint32_t tier_interval(const Tier *tier, uint32_t interval, double tick_rate);
