/* The last second or so of a world, as a frame for each tick. history/history_time.h reads it. It
 * follows from the state that is hashed, and is not hashed itself. */
#pragma once
#include "world/world.h"

/* That many before the newest, or NULL. */
static inline HistoryFrame *history_frame_at(const History *history, int back)
{
    return back < history->frames.count ? history->frames.items[history->frames.count - 1 - back]
                                        : NULL;
}

/* Whether it has frames from before a reload, which a save leaves out. */
bool history_spans_reload(const History *history);

/* Where it keeps the frame of a tick, or NULL. */
HistoryFrame **history_place_of(const History *history, int64_t tick);

/* Gives the frames in these places the records of `from`, which has only some of the actors. A
 * frame that is kept elsewhere too is copied first. */
void history_frames_amend(HistoryFrame **const *places, int count, const HistoryFrame *from);

/* Makes `into` hold what `from` does. This copies references, and no poses. */
void history_share(History *into, const History *from);
void history_drop(History *history);

/* Forgets the past, and starts from the world as it stands. */
void history_restart(World *world);

/* The last step of a tick. */
void history_record(World *world);

/* Once a reload has given every actor its new character. Earlier ticks keep the old ones. */
void history_reload(World *world);

/* An actor that starts between ticks, or whose cosmetic physics does, is part of the last tick. */
void history_amend(const Actor *actor);

/* The same, for one that has become another: its place and count of teleports change too. */
void history_replace(const Actor *actor);

/* Before an actor is freed: earlier frames still have it, so this keeps its name. */
void history_add_despawn(const Actor *actor);
