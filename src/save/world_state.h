/* Writes and reads a world's state between ticks as tagged fields. Unlike a snapshot, this outlasts
 * the process, the version of the script and the layout of memory. */
#pragma once
#include "save/tagged.h"
#include "world/world.h"

/* The fields of an event, but for its ordinal. The one that is read points into the save. */
void event_put(Buffer *out, const Event *event);
Event event_get(Fields node, uint32_t last_id);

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
