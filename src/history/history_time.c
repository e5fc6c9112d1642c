#include "history/history_time.h"

#include <assert.h>
#include <string.h>

#include "base/hash.h"
#include "history/history.h"
#include "world/actor_table.h"

/* NULL for a tick that is not kept. */
static const HistoryFrame *frame_at(const World *world, int64_t tick)
{
    const History *history = &world->history;
    int64_t index = history->frames.count ? tick - history->frames.items[0]->tick : -1;
    return index >= 0 && index < history->frames.count ? history->frames.items[index] : NULL;
}

/* While a tick runs, its own frame has not been written. */
static int64_t newest_tick(const World *world)
{
    const HistoryFrame *frame = history_frame_at(&world->history, 0);
    return frame ? frame->tick : world->tick;
}

int64_t history_oldest_tick(const World *world)
{
    return world->history.frames.count ? world->history.frames.items[0]->tick : world->tick;
}

TimeRange world_history_range(const World *world)
{
    double now = world_time(world);
    double oldest = (double)history_oldest_tick(world) / world->definition->tick_rate;
    return (TimeRange){MAX(now - world->definition->history, oldest), now};
}

static bool check_time(const World *world, double time, Error *err)
{
    TimeRange span = world_history_range(world);
    if (time >= span.earliest - TIME_TOLERANCE && time <= span.latest + TIME_TOLERANCE)
        return true;
    return FAIL(err,
                "time %.10g is outside the history, which spans %.10g to %.10g s (the world keeps "
                "%g s)",
                time, span.earliest, span.latest, world->definition->history);
}

/* A client holds its newest frame, and does not blend across a reload. */
static bool find_frames(HistoryTime *moment, int64_t interval, Error *err)
{
    const World *world = moment->world;
    double tick_rate = world->definition->tick_rate, ticks = moment->time * tick_rate;
    if (fabs(ticks - round(ticks)) <= TIME_TOLERANCE * tick_rate)
        ticks = round(ticks);
    ticks = CLAMP(ticks, (double)history_oldest_tick(world), (double)newest_tick(world));
    moment->interval = interval;
    moment->tick = (int64_t)ticks / interval * interval;
    if (moment->tick < history_oldest_tick(world))
        return FAIL(err,
                    "at that rate, time %.10g needs the frame of %.10g s, which is outside the "
                    "history; it spans %.10g to %.10g s",
                    moment->time, (double)moment->tick / tick_rate,
                    world_history_range(world).earliest, world_time(world));
    moment->from = frame_at(world, moment->tick);
    moment->amount = (float)((ticks - (double)moment->tick) / (double)interval);
    const HistoryFrame *to = moment->amount > 0 ? frame_at(world, moment->tick + interval) : NULL;
    moment->to = to && to->definition_ref == moment->from->definition_ref ? to : NULL;
    return true;
}

bool history_time_find(World *world, const double *time, const double *rate, HistoryTime *moment,
                       Error *err)
{
    if (rate && !(*rate > 0))
        return FAIL(err, "'rate' must be more than 0 frames a second");
    if (time && !check_time(world, *time, err))
        return false;
    double interval = rate ? round(world->definition->tick_rate / *rate) : 1;
    *moment = (HistoryTime){.world = world, .time = time ? *time : world_time(world)};
    if (!find_frames(moment, (int64_t)CLAMP(interval, 1, UINT32_MAX), err))
        return false;
    if (moment->from &&
        moment->from->definition_ref != history_frame_at(&world->history, 0)->definition_ref)
        world->has_read_before_reload = true;
    moment->is_present = (!time && !rate) || !moment->from;
    moment->has_moves = moment->is_present && !world->ticking;
    return true;
}

void history_time_use_recipes(HistoryTime *moment)
{
    moment->as_recipes = true;
    for (int i = 0; moment->to && i < COUNT_OF(moment->beside); i++) {
        const HistoryFrame *own = i < 2 ? moment->from : moment->to;
        const HistoryFrame *frame = frame_at(moment->world, own->tick + (i % 2 ? 1 : -1));
        moment->beside[i] = frame && frame->definition_ref == own->definition_ref ? frame : NULL;
    }
}

HistoryTime history_time_between(const HistoryTime *moment, int64_t from, int64_t to)
{
    HistoryTime own = {moment->world, frame_at(moment->world, from), .tick = from,
                       .interval = to - from, .time = moment->time};
    assert(own.from);
    double ticks =
        (double)(moment->tick - from) + (double)moment->amount * (double)moment->interval;
    const HistoryFrame *next = to > from && ticks > 0 ? frame_at(moment->world, to) : NULL;
    if (next && next->definition_ref == own.from->definition_ref) {
        own.to = next;
        own.amount = (float)(ticks / (double)own.interval);
    }
    if (moment->as_recipes)
        history_time_use_recipes(&own);
    return own;
}

bool history_time_sample(const HistoryTime *moment, const ActorRecord *record, ActorSample *sample)
{
    *sample = (ActorSample){moment, record, NULL, record->placement};
    if (moment->is_present) {
        const Actor *actor = world_actor_with_id(moment->world, record->id);
        if (actor && moment->has_moves)
            sample->placement = actor->placement;
        return actor != NULL;
    }
    const ActorRecord *to =
        moment->to ? history_frame_follow(moment->to, moment->from, record) : NULL;
    if (to) {
        sample->to = to;
        sample->placement = placement_between(record->placement, to->placement, moment->amount);
        if (moment->as_recipes)
            actor_sample_follow_parent(sample);
    }
    return true;
}

/* A name may have passed from one actor to another since. */
static const ActorRecord *find_named(const HistoryTime *moment, const char *name)
{
    const HistoryFrame *frame;
    uint64_t hash = hash_text(0, name);
    for (int64_t tick = moment->tick; (frame = frame_at(moment->world, tick)); tick++) {
        const ActorRecord *oldest = NULL;
        for (int i = hash_index_find(&frame->despawned_names, hash); i >= 0;
             i = hash_index_next(&frame->despawned_names, i)) {
            const ActorRecord *record =
                history_frame_find(moment->from, frame->despawns.items[i].id);
            if (record && strcmp(history_frame_despawned_name(frame, i), name) == 0)
                oldest = record;
        }
        if (oldest)
            return oldest;
    }
    const Actor *actor = world_actor_named(moment->world, name);
    return actor ? history_frame_find(moment->from, actor->id) : NULL;
}

static bool report_absence(const HistoryTime *moment, const char *name, Error *err)
{
    if (world_actor_named(moment->world, name))
        return FAIL(err, "actor '%s' had not been spawned at time %.10g (tick %lld)", name,
                    moment->time, (long long)moment->tick);
    const char *names[256];
    int count = MIN(moment->from->records.count, COUNT_OF(names));
    for (int i = 0; i < count; i++)
        names[i] = history_time_actor_name(moment, moment->from->records.items[i].id);
    names_report(names, count, "actor", name, err);
    error_prepend(err, "at time %.10g: ", moment->time);
    return false;
}

bool history_time_seek_actor(const HistoryTime *moment, const char *name, ActorSample *found)
{
    const ActorRecord *record = find_named(moment, name);
    return record && history_time_sample(moment, record, found);
}

bool history_time_find_actor(const HistoryTime *moment, const char *name, ActorSample *found,
                             Error *err)
{
    return history_time_seek_actor(moment, name, found) || report_absence(moment, name, err);
}

const char *history_time_actor_name(const HistoryTime *moment, uint32_t id)
{
    const Actor *actor = world_actor_with_id(moment->world, id);
    const HistoryFrame *frame;
    for (int64_t tick = moment->tick; !actor && (frame = frame_at(moment->world, tick)); tick++) {
        int found = history_frame_find_despawn(frame, id);
        if (found >= 0)
            return history_frame_despawned_name(frame, found);
    }
    return actor ? actor->name : "";
}

Row *actor_sample_pose(const ActorSample *sample, int sets, const bool *groups, Arena *scratch)
{
    const HistoryTime *moment = sample->moment;
    if (sample->to && moment->as_recipes) {
        PoseKey key = actor_sample_key(sample, sets, scratch);
        return pose_evaluate(&key.inputs, groups, scratch);
    }
    Row *pose = record_pose(moment->from, sample->from, sets, groups, scratch);
    if (sample->to)
        SIMD_PICK(moment->world->simd, pose_kernels)
            ->override(actor_sample_character(sample)->skeleton, groups, pose,
                       record_pose(moment->to, sample->to, sets, groups, scratch), NULL,
                       moment->amount);
    return pose;
}

const double *actor_sample_cells(const ActorSample *sample, Arena *scratch)
{
    const HistoryTime *moment = sample->moment;
    double *cells = record_cells(moment->from, sample->from, scratch);
    const double *later = sample->to ? record_cells(moment->to, sample->to, scratch) : NULL;
    for (int i = 0; later && i < actor_sample_character(sample)->graph.cell_count; i++)
        cells[i] += (later[i] - cells[i]) * moment->amount;
    return cells;
}

Transform *actor_sample_transforms(const ActorSample *sample, const Row *pose, const bool *groups,
                                   Space space, Arena *scratch)
{
    Evaluator evaluator = {.kernels = SIMD_PICK(sample->moment->world->simd, pose_kernels)};
    PoseInputs inputs = {actor_sample_character(sample), &evaluator,
                         .placement = sample->placement};
    return pose_transforms(&inputs, pose, groups, space, scratch);
}
