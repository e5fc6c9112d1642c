/* Methods that test against hitboxes and levels, and that look into history. They change nothing.
 */
#include "base/json_write.h"
#include "hits/query.h"
#include "rpc/call_history_time.h"
#include "rpc/retained.h"
#include "rpc/state_json.h"
#include "rpc/view_methods.h"
#include "stream/pose_json.h"
#include "stream/stream.h"
#include "stream/view_query.h"

/* About a millisecond's work each. More is done while the world runs on. */
enum { MAX_TESTED_AT_ONCE = 128, MAX_WRITTEN_AT_ONCE = 32 };

/* As floats, which is all that poses have, and which are far quicker to write. */
static void write_point(Buffer *out, const char *key, DVec3 point)
{
    json_floats(
        out, key,
        (const float[]){(float)point.x + 0.0f, (float)point.y + 0.0f, (float)point.z + 0.0f}, 3);
}

static void write_hit(Buffer *out, const Hit *hit)
{
    json_open_object(out, NULL);
    if (hit->actor)
        json_text(out, "actor", hit->actor);
    json_text(out, hit->actor ? "hitbox" : "level", hit->name);
    json_float(out, "distance", (float)hit->distance);
    write_point(out, "position", hit->position);
    write_point(out, "normal", hit->normal);
    json_names(out, "tags", hit->tags);
    json_close_object(out);
}

static bool write_hits(Call *call, Hits hits)
{
    json_integer(call->result, "tick", hits.tick);
    json_double(call->result, "time", hits.time);
    json_open_array(call->result, "hits");
    for (int i = 0; i < hits.count; i++) {
        if (call->result->size > MAX_REPLY)
            return FAIL(&call->err, "%d hits are too many for one reply", hits.count);
        write_hit(call->result, &hits.items[i]);
    }
    json_close_array(call->result);
    return true;
}

static bool write_retained_hits(Call *call)
{
    return write_hits(call, query_finish(call_retained(call)->data, call->scratch));
}

static bool run_view_query(Call *call, Query *query)
{
    View *view = call_view(call);
    Hits hits;
    return view && call_rewinds_recipes(call, view, &query->as_recipes) &&
           view_query(&stream_of(call->session)->views, view, query, call->scratch, &hits,
                      &call->err) &&
           write_hits(call, hits);
}

static bool run_query(Call *call, QueryKind kind)
{
    Names levels = call_names(call, "levels");
    Query query = {.kind = kind,
                   .origin = call_numbers(call, kind == QUERY_OVERLAP ? "position" : "origin"),
                   .direction = call_numbers(call, "direction"),
                   .distance = call_numbers(call, "distance"),
                   .radius = call_numbers(call, "radius"),
                   .to = call_numbers(call, "to"),
                   .size = call_numbers(call, "size"),
                   .rotation = call_numbers(call, "rotation"),
                   .time = call_numbers(call, "time"),
                   .rate = call_numbers(call, "rate"),
                   .limit = call_numbers(call, "limit"),
                   .ignore = call_names(call, "ignore"),
                   .tags = call_names(call, "tags"),
                   .levels = call_arg(call, "levels") ? &levels : NULL,
                   .skips_hitboxes = !call_bool(call, "hitboxes", true)};
    if (call_arg(call, "view"))
        return run_view_query(call, &query);
    if (!call_rewinds_recipes(call, NULL, &query.as_recipes))
        return false;
    const QuerySearch *search =
        query_begin(call->session->world, &query, call->scratch, &call->err);
    if (!search)
        return false;
    if (query_actor_count(search) <= MAX_TESTED_AT_ONCE)
        return write_hits(call, query_finish(search, call->scratch));
    Retained *retained = call_go_on_unlocked(call, write_retained_hits, query_moment(search));
    retained->data = query_detach(search, &retained->arena);
    return true;
}

HANDLER(world_raycast)
{
    return run_query(call, QUERY_RAY);
}

HANDLER(world_sweep)
{
    return run_query(call, QUERY_SWEEP);
}

HANDLER(world_overlap)
{
    return run_query(call, QUERY_OVERLAP);
}

static void write_actor(Buffer *out, const char *name, const ActorSample *sample, bool with_pose,
                        Arena *scratch)
{
    const Character *character = actor_sample_character(sample);
    const Hitboxes *hitboxes = &character->hitboxes;
    json_open_object(out, name);
    json_text(out, "character", character->name);
    json_float(out, "scale", character->scale);
    json_floats(out, "position", sample->placement.position.raw, 3);
    json_floats(out, "rotation", sample->placement.rotation.raw, 4);
    json_open_array(out, "hitboxes_off");
    for (int i = 0; i < hitboxes->names.count; i++) {
        if (!record_has_on(sample->moment->from, sample->from, &hitboxes->items[i]))
            json_text(out, NULL, hitboxes->names.items[i]);
    }
    json_close_array(out);
    if (with_pose) {
        ArenaMark mark = arena_mark(scratch);
        const Row *pose = actor_sample_pose(sample, PHYSICS_SETS, NULL, scratch);
        json_joints(out, character->skeleton,
                    actor_sample_transforms(sample, pose, NULL, SPACE_LOCAL, scratch), NULL);
        json_scalars(out, character->skeleton, pose);
        arena_rewind(scratch, mark);
    }
    json_close_object(out);
}

typedef struct {
    ActorSample *samples;
    const char **names;
    int count;
} PastActors;

/* Two actors may have had one name within the interval. It means the first, as in actor.pose. */
static bool write_actors(Call *call, const PastActors *actors)
{
    bool with_poses = call_bool(call, "poses", true);
    Names index = names_build(call->scratch, actors->names, actors->count);
    json_open_object(call->result, "actors");
    for (int i = 0; i < actors->count; i++) {
        if (names_find(&index, actors->names[i]) == i)
            write_actor(call->result, actors->names[i], &actors->samples[i], with_poses,
                        call->scratch);
        if (call->result->size > MAX_REPLY)
            return FAIL(&call->err, "the actors are too many for one reply; choose with `actors`");
    }
    json_close_object(call->result);
    return true;
}

static bool write_retained_actors(Call *call)
{
    return write_actors(call, call_retained(call)->data);
}

static PastActors choose_actors(Call *call, const HistoryTime *when)
{
    int count = 0, max_count = when->from ? when->from->records.count : 0;
    ActorSample *samples = ARENA_TAKE(call->scratch, ActorSample, max_count);
    const char **names = ARENA_TAKE(call->scratch, const char *, max_count);
    Names chosen = call_names(call, "actors");
    bool all = !call_arg(call, "actors");
    for (int i = 0; i < max_count && (all || chosen.count); i++) {
        const ActorRecord *record = &when->from->records.items[i];
        names[count] = history_time_actor_name(when, record->id);
        if (all || names_find(&chosen, names[count]) >= 0)
            count += history_time_sample(when, record, &samples[count]);
    }
    return (PastActors){samples, names, count};
}

static void retain_actors(Retained *retained, PastActors actors)
{
    Arena *arena = &retained->arena;
    size_t count = (size_t)actors.count;
    actors.samples = arena_copy(arena, actors.samples, sizeof *actors.samples * count);
    actors.names = arena_copy(arena, actors.names, sizeof *actors.names * count);
    for (size_t i = 0; i < count; i++) {
        actors.samples[i].moment = &retained->when;
        actors.names[i] = arena_text(arena, actors.names[i]);
    }
    retained->data = arena_copy(arena, &actors, sizeof actors);
}

HANDLER(world_history)
{
    World *world = call->session->world;
    HistoryTime when;
    if (!call_history_time(call, &when))
        return false;
    TimeRange span = world_history_range(world);
    json_double(call->result, "earliest", span.earliest);
    json_double(call->result, "latest", span.latest);
    PastActors actors = choose_actors(call, &when);
    if (actors.count <= MAX_WRITTEN_AT_ONCE)
        return write_actors(call, &actors);
    retain_actors(call_go_on_unlocked(call, write_retained_actors, &when), actors);
    return true;
}
