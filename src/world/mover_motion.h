/* An actor's mover while it moves: its capsule among the world's levels, those that ride on actors
 * included. In a world with no level it has an endless floor. */
#pragma once
#include "world/world.h"

typedef struct {
    Actor *actor;
    MoverState *state;
    Capsule capsule;
    Quat rotation;
} Motion;

/* The name of the actor whose level it stands on, or NULL. */
const char *actor_platform_carrier(const Actor *actor);

/* Between these two, the actor's own placement and footing are out of date. */
void motion_begin(Motion *motion, Actor *actor, Arena *scratch);
void motion_end(Motion *motion);

/* Takes it out of the level if it has been put there, and along with the level that it stands on.
 */
void motion_catch_up(Motion *motion);

/* Pushes it ahead of the levels that have moved since the last tick. */
void motion_give_way(Motion *motion);

/* Takes it along with, or ahead of, levels that have just moved from where they were `before`. */
void motion_follow(Motion *motion, LevelSet before);

/* As capsule_move, capsule_slide and capsule_probe. */
void motion_move(Motion *motion, DVec3 step);
void motion_slide(Motion *motion, DVec3 step);
void motion_probe(Motion *motion);
