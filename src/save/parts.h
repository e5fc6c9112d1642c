/* The writers and readers of each part of a save.
 *
 * A reader goes by the definition, and looks each thing up by its name. It trusts no number that
 * will be used as an index or a count. What it does not find starts as new, and it returns false:
 * the save does not *fit*. */
#pragma once
#include <stddef.h>

#include "save/tagged.h"
#include "world/world.h"

#define MEMBER(key, Type, member, type, width, limit)                                              \
    {                                                                                              \
        key, offsetof(Type, member), type, width, limit                                            \
    }

/* Limits that are far beyond what a world reaches, and keep arithmetic on the numbers defined. */
#define ANY_TICK 0x1p53
#define ANY_FINITE 1e300

/* A Placement, as a node. */
void placement_put(Buffer *out, const char *key, StridedArray placements);
void placement_get(Fields node, const char *key, StridedArray placements);

/* A layout hash, saved under the key "shape", is a checksum of what gives indexes their meaning. If
 * it has changed, the numbers that it covers are not used. */
uint32_t layout_hash_number(uint32_t hash, int32_t number);
uint32_t layout_hash_string(uint32_t hash, const char *text);
uint32_t layout_hash_names(uint32_t hash, const Names *names);
bool layout_hash_matches(Fields node, uint32_t hash);

void put_graph(Buffer *out, const Actor *actor);
bool get_graph(Fields node, Actor *actor);

/* When all the actors are there. */
bool leaders_get(Fields node, Actor *actor);

/* `latched` spans the states of one rigging. */
void stages_put(Buffer *out, const StageList *rigging, StridedArray latched);
bool stages_get(Fields node, const StageList *rigging, StridedArray latched);

void put_mover(Buffer *out, const Actor *actor);
bool get_mover(Fields node, Actor *actor);

void put_swings(Buffer *out, const Actor *actor);
bool get_swings(Fields node, Actor *actor);

void put_sequences(Buffer *out, const Actor *actor);
bool get_sequences(Fields node, Actor *actor);

void put_pairing(Buffer *out, const Actor *actor);
bool get_pairing(Fields node, Actor *actor);

void attachment_put(Buffer *out, const Actor *actor);
void attachment_get(Fields node, Actor *actor);

/* Where on its parent it is, which attachment_put includes. It is read when all the actors are
 * there. The socket of one whose parent has lost it is SOCKET_LOST. */
void seat_put(Buffer *out, const Actor *actor);
bool seat_get(Fields node, Actor *actor);
enum { SOCKET_LOST = -2 };
bool attachments_are_valid(const World *world);

void physics_put(Buffer *out, const char *key, const Physics *physics, const Row *state);
bool physics_get(Fields node, const char *key, const Physics *physics, Row *state);

void pose_put(Buffer *out, const Skeleton *skeleton, const Row *pose);
void pose_get(Fields node, const Skeleton *skeleton, Row *pose);

void pool_put(Buffer *out, const Skeleton *skeleton, const PosePool *pool);
bool pool_get(Fields node, const Skeleton *skeleton, PosePool *pool);

/* Reads only the frames, so another thread may use the world meanwhile. */
void history_put(Buffer *out, const History *history, const WorldDefinition *definition);

/* Replaces the world's history, which has just been restarted, if the saved one fits. */
void history_get(Fields node, World *world);

/* Whether datum_next can be trusted with them. */
bool datum_is_valid(Bytes datum);

/* The same for everyone's vars, in the form of script/all_vars.c. */
bool all_vars_are_valid(Bytes vars, int actor_count);
