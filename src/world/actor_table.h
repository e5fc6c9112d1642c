/* A world's actors, found by name, by id and by public id. */
#pragma once
#include "world/world.h"

const Character *world_find_character(const World *world, const char *name, Error *err);

/* Also finds an actor that has not started. NULL if there is none. */
Actor *world_actor_named(const World *world, const char *name);
Actor *world_actor_with_id(const World *world, uint32_t id);

/* Where in the world's list the actor with this id is, if it is anywhere. */
int world_place_of(const World *world, uint32_t id);

/* world_actor_named, for a party that is about to read or write what it finds. An actor outside the
 * world's subset is not found. */
Actor *world_seek_actor(World *world, uint32_t party, const char *name);

/* A started actor, or NULL and an error with the nearest name. */
Actor *world_find_actor(const World *world, const char *name, Error *err);

/* The started actors, in order of public id. Valid until one starts or goes. */
Actor *const *world_actors_by_public_id(World *world, int *count);

/* A started actor, or NULL. */
Actor *world_actor_with_public_id(World *world, uint32_t public_id);

/* For qsort, over pointers to actors. */
int compare_public_ids(const void *left, const void *right);

/* Puts the actor last among the world's, where it is found by name. */
void world_add_actor(World *world, Actor *actor);

/* It is then found no more, but stays in the list, as if it had not started. */
void world_remove_actor(World *world, Actor *actor);
