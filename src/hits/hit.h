/* What a query finds. */
#pragma once
#include "character/hitboxes.h"

/* The `actor_id` of a hit on a level, which comes after those on actors that are as near. */
#define HIT_ON_LEVEL UINT32_MAX

typedef struct {
    uint32_t actor_id;
    int index;         /* of the hitbox among its actor's, or of the level */
    const char *actor; /* valid until the world next changes; NULL for a level */
    const char *name;  /* of the hitbox or the level */
    const Names *tags;
    double distance; /* along the way; for an overlap, from its position */
    DVec3 position, normal;
} Hit;

typedef struct {
    int64_t tick;
    double time;
    Hit *items; /* nearest first, and otherwise in the order of spawning and of the script */
    int count;
} Hits;
