/* Writes and reads a world's state between ticks as tagged fields. Unlike a snapshot, this outlasts
 * the process, the version of the script and the layout of memory. */
#pragma once
#include "save/tagged.h"
#include "world/world.h"

/* The fields of an event, but for its ordinal. The one that is read points into the save. */
void event_put(Buffer *out, const Event *event);
Event event_get(Fields node, uint32_t last_id);

/* A timer's, with its tick counted from `from_tick`. Reading sets it for `actor` unless that is
 * NULL, and returns its data. */
void timer_put(Buffer *out, const Timer *timer, int64_t from_tick);
Bytes timer_get(Fields node, Actor *actor, int64_t from_tick);

/* An actor's fields and the parts of its block. Reading returns whether they fit. */
void actor_block_put(Buffer *out, const Actor *actor);
bool actor_block_get(Fields node, Actor *actor);

/* Those of the world's fields that act on every actor. */
void surroundings_put(Buffer *out, const World *world);
void surroundings_get(Fields node, World *world);

/* Everything but the history. */
void world_put(Buffer *out, World *world);

/* This reads only the frames, so another thread may use the world meanwhile. */
void world_put_history(Buffer *out, const History *history, const WorldDefinition *definition);

/* Makes the world that was saved, without on_start; or returns NULL, and the fault says why.
 *
 * `*exact` says whether the script and its files are those that it was saved with, and is cleared
 * if anything is not found by its name. An exact world runs no callback. Any other keeps what it
 * can, starts the rest anew, and has no history. */
World *world_get(Fields node, const WorldDefinition *definition, ScriptHooks script,
                 Workers workers, Simd simd, bool *exact);
