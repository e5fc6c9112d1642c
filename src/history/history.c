#include "history/history.h"

#include <assert.h>
#include <string.h>

#include "history/history_frame.h"

/* Seconds kept before the span, for the frame that a client of a low rate interpolates from. */
static const double MARGIN = 0.25;

static void release_frames(History *history)
{
    for (int i = 0; i < history->frames.count; i++)
        history_frame_release(history->frames.items[i]);
    history->frames.count = 0;
}

void history_share(History *into, const History *from)
{
    assert(into != from);
    for (int i = 0; i < from->frames.count; i++)
        from->frames.items[i]->references++;
    release_frames(into);
    for (int i = 0; i < from->frames.count; i++)
        LIST_PUSH(into->frames, from->frames.items[i]);
}

void history_drop(History *history)
{
    release_frames(history);
    free(history->frames.items);
    *history = (History){0};
}

/* Queries read the last frame, and weapons the one before it too. */
static int frames_wanted(const WorldDefinition *definition)
{
    double seconds = definition->history + MIN(definition->history, MARGIN);
    int least = 0;
    for (int i = 0; i < definition->character_names.count; i++) {
        const Hitboxes *hitboxes = &definition->characters[i].hitboxes;
        if (hitboxes->names.count || hitboxes->weapon_names.count)
            least = 2;
    }
    return seconds > 0 ? (int)ceil(seconds * definition->tick_rate) + 1 : least;
}

static void keep_newest(History *history, int count)
{
    int extra = history->frames.count - count;
    if (extra <= 0)
        return;
    for (int i = 0; i < extra; i++)
        history_frame_release(history->frames.items[i]);
    history->frames.count = count;
    memmove(history->frames.items, history->frames.items + extra,
            sizeof(HistoryFrame *) * (size_t)count);
}

/* Of the present, with a new DefinitionRef; or NULL if the world keeps none. */
static HistoryFrame *write_first_frame(const World *world)
{
    if (!frames_wanted(world->definition))
        return NULL;
    DefinitionRef *definition_ref = definition_ref_new(world);
    HistoryFrame *frame = history_frame_new(definition_ref, world->tick);
    definition_ref_release(definition_ref);
    history_frame_write(frame, world, NULL);
    return frame;
}

void history_restart(World *world)
{
    release_frames(&world->history);
    HistoryFrame *frame = write_first_frame(world);
    if (frame)
        LIST_PUSH(world->history.frames, frame);
}

void history_record(World *world)
{
    History *history = &world->history;
    const HistoryFrame *before = history_frame_at(history, 0);
    if (!before)
        return;
    int64_t allowed = world->definition->limits.of[LIMIT_HISTORY] / MAX(world->actors.count, 1);
    keep_newest(history, (int)MIN(frames_wanted(world->definition), MAX(allowed, 2)) - 1);
    HistoryFrame *frame = history_frame_new(before->definition_ref, world->tick);
    history_frame_write(frame, world, before);
    LIST_PUSH(history->frames, frame);
}

/* What has happened since the tick that both frames are of belongs to the next. */
static void carry_over(HistoryFrame *frame, const HistoryFrame *old)
{
    for (int i = 0; i < old->despawns.count; i++)
        history_frame_add_despawn(frame, old->despawns.items[i].id,
                                  history_frame_despawned_name(old, i));
    for (int i = 0; i < frame->records.count; i++) {
        const ActorRecord *was = history_frame_find(old, frame->records.items[i].id);
        if (was)
            frame->records.items[i].teleports = was->teleports;
    }
}

void history_reload(World *world)
{
    History *history = &world->history;
    HistoryFrame *old = history_frame_at(history, 0), *frame = write_first_frame(world);
    if (old && frame) {
        carry_over(frame, old);
        history_frame_release(old);
        history->frames.count--;
    }
    if (frame)
        LIST_PUSH(history->frames, frame);
    keep_newest(history, frames_wanted(world->definition));
}

static HistoryFrame *newest_to_change(History *history)
{
    HistoryFrame *frame = history_frame_at(history, 0);
    if (frame && frame->references > 1) {
        history->frames.items[history->frames.count - 1] = history_frame_copy(frame);
        history_frame_release(frame);
    }
    return history_frame_at(history, 0);
}

bool history_spans_reload(const History *history)
{
    return history->frames.count &&
           history->frames.items[0]->definition_ref != history_frame_at(history, 0)->definition_ref;
}

HistoryFrame **history_place_of(const History *history, int64_t tick)
{
    int64_t index = history->frames.count ? tick - history->frames.items[0]->tick : -1;
    return index >= 0 && index < history->frames.count ? &history->frames.items[index] : NULL;
}

/* The places of one frame are next to each other. A copy also drops the bodies that were replaced.
 */
void history_frames_amend(HistoryFrame **const *places, int count, const HistoryFrame *from)
{
    for (int first = 0, end = 0; first < count; first = end) {
        HistoryFrame *frame = *places[first];
        while (end < count && *places[end] == frame)
            end++;
        if (frame->references > end - first || 2 * frame->replaced > frame->records.count) {
            HistoryFrame *copy = history_frame_copy(frame);
            copy->references = end - first;
            for (int i = first; i < end; i++) {
                history_frame_release(frame);
                *places[i] = copy;
            }
        }
        history_frame_replace(*places[first], from);
    }
}

void history_amend(const Actor *actor)
{
    HistoryFrame *frame = actor->world->ticking ? NULL : newest_to_change(&actor->world->history);
    if (frame)
        history_frame_amend(frame, actor);
}

void history_replace(const Actor *actor)
{
    assert(!actor->world->ticking);
    history_amend(actor);
    const HistoryFrame *frame = history_frame_at(&actor->world->history, 0);
    ActorRecord *record = frame ? history_frame_find(frame, actor->id) : NULL;
    if (!record)
        return;
    record->placement = actor->posed_at;
    record->teleports = actor->teleports;
}

void history_add_despawn(const Actor *actor)
{
    HistoryFrame *frame = actor->started ? newest_to_change(&actor->world->history) : NULL;
    if (frame)
        history_frame_add_despawn(frame, actor->id, actor->name);
}
