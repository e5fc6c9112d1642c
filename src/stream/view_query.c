#include "stream/view_query.h"

#include <string.h>

#include "base/hash.h"

/* Frames a second, below which a subscription's rate is not followed. */
static const double SLOWEST_RATE = 4;

/* An actor as a client drew it: on the way from one record to the next, or held if they are one. */
typedef struct {
    int64_t from, to;
    uint64_t name_hash;
} ShownActor;

typedef struct {
    const ShownActor *first;
    int count;
} ShownRun;

/* The frames that a player was sent. */
typedef struct {
    const View *view;
    double tick_rate;
    int64_t interval, earliest, latest;
} SentFrames;

static int64_t interval_in(const SentFrames *frames, const Roster *roster, int tier)
{
    if (!tier || (frames->view->interval && !frames->view->mixed_rates))
        return frames->interval;
    return tier_interval(&roster->tiers[tier - 1], (uint32_t)frames->interval, frames->tick_rate);
}

/* Repeats the choices of wire/frame_writer.c, to find an actor's records on either side of `tick`.
 */
static ShownActor find_records(const SentFrames *frames, const LoggedActor *actor, int64_t tick)
{
    ShownActor shown = {tick, tick, actor->name_hash};
    int64_t own = 0; /* the interval that it is being sent at, or 0 while it is not */
    for (int64_t at = frames->earliest; at <= frames->latest; at += frames->interval) {
        const Roster *roster = view_log_at(&frames->view->log, at);
        const LoggedActor *logged = roster_find(roster, actor->id);
        if (!logged && at > tick)
            break;
        int64_t wanted = logged ? interval_in(frames, roster, logged->tier) : 0;
        own = !logged || !own || at % wanted == 0 ? wanted : own;
        bool has_entered =
            logged &&
            (at == frames->earliest ||
             !roster_find(view_log_at(&frames->view->log, at - frames->interval), actor->id));
        if (!logged || (!has_entered && at % own != 0))
            continue;
        shown.to = at;
        if (at > tick)
            break;
        shown.from = at;
    }
    return shown;
}

/* An actor's last record is within its slowest interval, and its tier was settled within another.
 */
static int64_t earliest_frame(const SentFrames *frames, const World *world, int64_t tick)
{
    const ViewLog *log = &frames->view->log;
    int64_t slowest = frames->interval;
    for (int i = 0; i < log->rosters.count; i++) {
        for (int tier = 1; tier <= MAX_TIERS; tier++)
            slowest = MAX(slowest, interval_in(frames, &log->rosters.items[i], tier));
    }
    int64_t kept = (tick - history_oldest_tick(world)) / frames->interval * frames->interval;
    return tick - MIN(kept, 2 * (slowest - frames->interval));
}

static int compare_shown(const void *left, const void *right)
{
    const ShownActor *a = left, *b = right;
    if (a->from != b->from)
        return a->from < b->from ? -1 : 1;
    if (a->to != b->to)
        return a->to < b->to ? -1 : 1;
    return (a->name_hash > b->name_hash) - (a->name_hash < b->name_hash);
}

static bool is_in_run(const void *context, const char *actor)
{
    const ShownRun *run = context;
    ShownActor key = {run->first->from, run->first->to, hash_text(0, actor)};
    return bsearch(&key, run->first, (size_t)run->count, sizeof key, compare_shown) != NULL;
}

/* Adds the hits on actors that have the same two records. */
static void query_run(World *world, Query query, const HistoryTime *moment, ShownRun run,
                      Arena *scratch, Hits *all)
{
    HistoryTime own =
        moment->is_present ? *moment : history_time_between(moment, run.first->from, run.first->to);
    query.moment = &own;
    query.admits = is_in_run;
    query.context = &run;
    query.levels = &(Names){0};
    Hits hits;
    Error err;
    if (!world_query(world, &query, scratch, &hits, &err) || !hits.count)
        return;
    Hit *joined = ARENA_TAKE(scratch, Hit, all->count + hits.count);
    if (all->count)
        memcpy(joined, all->items, sizeof(Hit) * (size_t)all->count);
    memcpy(joined + all->count, hits.items, sizeof(Hit) * (size_t)hits.count);
    all->items = joined;
    all->count += hits.count;
}

static ShownRun list_present(const Views *views, View *view, Arena *scratch)
{
    actor_index_invalidate(views->index);
    const SelectedActors *members = selector_update(view->selector);
    ShownActor *shown = ARENA_TAKE(scratch, ShownActor, members->count);
    for (int i = 0; i < members->count; i++)
        shown[i] = (ShownActor){.name_hash = members->items[i].name_hash};
    return (ShownRun){shown, members->count};
}

static ShownRun list_past(const View *view, const HistoryTime *moment, Arena *scratch)
{
    const World *world = moment->world;
    SentFrames frames = {view, world->definition->tick_rate, moment->interval,
                         .latest = world->tick};
    frames.earliest = earliest_frame(&frames, world, moment->tick);
    const Roster *roster = view_log_at(&view->log, moment->tick);
    ShownActor *shown = ARENA_TAKE(scratch, ShownActor, roster->actors.count);
    for (int i = 0; i < roster->actors.count; i++)
        shown[i] = find_records(&frames, &roster->actors.items[i], moment->tick);
    return (ShownRun){shown, roster->actors.count};
}

/* The player chose its rate, which must neither fail a query nor reach far into the past. */
static bool find_moment(World *world, const View *view, const Query *query, HistoryTime *moment,
                        Error *err)
{
    double rate = world->definition->tick_rate / MAX(view->interval, 1);
    return (query->time && !query->rate && rate >= SLOWEST_RATE &&
            history_time_find(world, query->time, &rate, moment, err)) ||
           history_time_find(world, query->time, query->rate, moment, err);
}

bool view_query(const Views *views, View *view, const Query *query, Arena *scratch, Hits *hits,
                Error *err)
{
    World *world = views->index->world;
    QueryShape volume;
    HistoryTime moment;
    int limit;
    if (!query_check(world, query, &volume, &limit, err) ||
        !find_moment(world, view, query, &moment, err))
        return false;
    Query of_levels = *query;
    of_levels.moment = &moment;
    of_levels.skips_hitboxes = true;
    if (!world_query(world, &of_levels, scratch, hits, err))
        return false;
    ShownRun all =
        moment.is_present ? list_present(views, view, scratch) : list_past(view, &moment, scratch);
    if (all.count)
        qsort((void *)all.first, (size_t)all.count, sizeof(ShownActor), compare_shown);
    for (int start = 0, end = 0; start < all.count; start = end) {
        const ShownActor *first = &all.first[start];
        while (end < all.count && all.first[end].from == first->from &&
               all.first[end].to == first->to)
            end++;
        query_run(world, *query, &moment, (ShownRun){first, end - start}, scratch, hits);
    }
    hits_keep_nearest(hits, limit);
    return true;
}
