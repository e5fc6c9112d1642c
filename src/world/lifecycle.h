/* What the files of world/ share about an actor's block of state. */
#pragma once
#include "world/world.h"

CharacterRuntime *runtimes_new(const WorldDefinition *definition, Simd simd);
void runtimes_free(CharacterRuntime *runtimes, const WorldDefinition *definition);

/* Gives the actor a fresh block for one of its world's characters. */
void actor_bind(Actor *actor, const Character *character, uint64_t seed);

/* Puts the actor last among the world's, where it is found by name. */
void world_enrol(World *world, Actor *actor);

/* Moves its fades and clocks on by a tick, unless it has had this one. */
void actor_advance(Actor *actor);
void actor_apply_root_motion(Actor *actor);

void actor_read_live_values(Actor *actor);
void actor_write_recipe(Actor *actor);

/* Puts the bodies that have not started at rest in the animated pose, and settles them. */
void actor_start_physics(Actor *actor, PhysicsSet set);

/* This tick's authoritative physics for one actor, on whose swinging joint another depends. */
void actor_step_physics_early(Actor *actor);

/* Frees the actor without running anything. */
void actor_free(Actor *actor);
void timer_free(Timer *timer);
