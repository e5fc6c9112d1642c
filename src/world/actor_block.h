/* Allocates an actor's block of state, and runs its graph on it. */
#pragma once
#include "world/world.h"

CharacterRuntime *runtimes_new(const WorldDefinition *definition, Simd simd);
void runtimes_free(CharacterRuntime *runtimes, const WorldDefinition *definition);

/* Gives the actor a fresh block for one of its world's characters. */
void actor_bind(Actor *actor, const Character *character, uint64_t seed);

/* Moves its fades and clocks on by a tick, unless it has had this one. */
void actor_advance(Actor *actor);

/* Adds a step in world space to a position that is, or is about to be, the actor's. */
void actor_displace(Actor *actor, Vec3 *position, const double step[3]);

void actor_read_live_values(Actor *actor);

/* As graph_read does for each, but it stops and returns false if a function fails. */
bool actor_try_reading(Actor *actor, const Value *values, int count, double *numbers);
void actor_write_recipe(Actor *actor);

/* Frees the actor without running anything. */
void actor_free(Actor *actor);
