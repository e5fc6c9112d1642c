/* Finds and steps the strand hair of a world's actors. */
#pragma once
#include "hair/hair.h"
#include "world/batches.h"

/* One head of hair on one actor. */
typedef struct {
    const Hair *hair;
    const char *name;
    PhysicsSet set;
} HairPart;

/* A character's, the authoritative ones first. */
int character_hair_count(const Character *character);
HairPart character_hair(const Character *character, int index);
bool character_find_hair(const Character *character, const char *name, HairPart *found);

/* Steps one set's hair on the started actors that pass `runs`, after their chains. A tick may leave
 * this out for the cosmetic set: the hair then moves rigidly with its joint, and goes on from
 * there. */
void world_step_hair(World *world, PhysicsSet set, ActorFilter *runs, const Substeps *substeps);
void actor_step_hair(Actor *actor, PhysicsSet set, const Substeps *substeps);

/* Folds in all of the actor's hair, the cosmetic too. */
uint64_t actor_hash_hair(const Actor *actor, uint64_t hash);

/* What takes the points of hair_trace into the world. */
typedef struct {
    Placement joint;
    float scale;
} HairPlace;

HairPlace actor_hair_place(const Actor *actor, HairPart part, Arena *scratch);
