/* A query narrows down in three steps: the actors that could reach it, whose hitboxes' joints are
 * then posed eight at a time; the hitboxes whose bounding spheres it meets; and their shapes. */
#include "hits/query.h"

#include "character/posed_hitboxes.h"
#include "hits/broad_phase.h"
#include "hits/level_query.h"
#include "math/cast_lower_bound.h"
#include "world/actor_table.h"
#include "world/prefetch.h"

/* Metres within which a ray has met a surface. */
static const double TOLERANCE = 1e-8;

typedef struct {
    const ActorRecord *record;
    double least; /* that the distance of a hit on it could be */
} Candidate;

typedef struct {
    ActorSample sample;
    const char *name; /* NULL if it has gone */
} DetachedActor;

struct QuerySearch {
    const Query *query;
    HistoryTime moment;
    QueryShape volume;
    SphereCast cast;
    Arena *scratch;
    Candidate *candidates;
    Hits on_levels;
    Hit *hits;
    int candidate_count, hit_count, limit;
    DetachedActor *detached; /* by the index of a record; NULL while the world is at hand */
};

static DetachedActor *detached_actor(const QuerySearch *search, const ActorRecord *record)
{
    return &search->detached[record - search->moment.from->records.items];
}

static const char *name_of(const QuerySearch *search, const ActorRecord *record)
{
    return search->detached ? detached_actor(search, record)->name
                            : history_time_actor_name(&search->moment, record->id);
}

static bool take_sample(const QuerySearch *search, const ActorRecord *record, ActorSample *sample)
{
    if (!search->detached)
        return history_time_sample(&search->moment, record, sample);
    *sample = detached_actor(search, record)->sample;
    return name_of(search, record) != NULL;
}

/* History is seldom in the caches. An actor mostly has the same place in both frames. */
PREFETCHER void prefetch_records(const HistoryFrame *frame, const int *near, int count)
{
    for (int i = 0; frame && i < count && near[i] < frame->records.count; i++) {
        const ActorRecord *record = &frame->records.items[near[i]];
        prefetch_lines(frame->bytes.data + sizeof(double) * record->body, 2);
        prefetch_lines(record, 1);
    }
}

static void find_candidates(QuerySearch *search)
{
    const HistoryTime *moment = &search->moment;
    const QueryShape *volume = &search->volume;
    Arena *scratch = search->scratch;
    BroadPhase broad = moment->has_moves
                           ? broad_phase_as_moved(moment->from, moment->world, scratch)
                           : broad_phase_between(moment->from, moment->to, moment->amount, scratch);
    search->cast = (SphereCast){volume->shape.centre, volume->direction, volume->length,
                                convex_extent(&volume->shape)};
    const SphereCast *cast = &search->cast;
    int *near = ARENA_TAKE(scratch, int, moment->from->records.count);
    int count = broad_phase_search(&broad, moment->world, cast, near);
    prefetch_records(moment->from, near, count);
    prefetch_records(moment->to, near, count);
    search->candidates = ARENA_TAKE(scratch, Candidate, count);
    search->candidate_count = count;
    for (int i = 0; i < count; i++)
        search->candidates[i] = (Candidate){
            &moment->from->records.items[near[i]],
            search->query->limit ? actor_bounds_min_distance(&broad.bounds, near[i], cast)
                                 : -INFINITY};
}

static bool is_attached(const World *world, const ActorRecord *record)
{
    const Actor *actor = world_actor_with_id(world, record->id);
    return actor && actor->rig->attachment.parent;
}

/* One that follows its parent's joint may be anywhere near the line between its two places. */
static void add_attached(QuerySearch *search)
{
    const HistoryTime *moment = &search->moment;
    const World *world = moment->world;
    Candidate *all = ARENA_TAKE(search->scratch, Candidate, moment->from->records.count);
    int count = 0;
    for (int i = 0; i < search->candidate_count; i++) {
        if (!is_attached(world, search->candidates[i].record))
            all[count++] = search->candidates[i];
    }
    for (int i = 0; i < world->actors.count; i++) {
        const Actor *actor = world->actors.items[i];
        const ActorRecord *record =
            actor->rig->attachment.parent ? history_frame_find(moment->from, actor->id) : NULL;
        if (record && is_attached(world, record) &&
            record_character(moment->from, record)->hitboxes.names.count)
            all[count++] = (Candidate){record, -INFINITY};
    }
    search->candidates = all;
    search->candidate_count = count;
}

/* A shape that starts inside hits at once, and faces back the way it came. */
static bool cast_shape(const QueryShape *volume, const Convex *shape, Hit *hit)
{
    double start = cast_lower_bound(&volume->shape, volume->direction, shape);
    if (start > volume->length)
        return false;
    Convex moved = volume->shape;
    moved.centre = point_add_scaled(moved.centre, volume->direction, start);
    Separation contact;
    double rest =
        convex_cast(&moved, volume->direction, volume->length - start, shape, TOLERANCE, &contact);
    hit->distance = start + rest;
    hit->position = contact.position;
    hit->normal = hit->distance > 0 ? contact.normal : point_scale(volume->direction, -1);
    return rest >= 0;
}

static bool overlap(const QueryShape *volume, const Convex *shape, Hit *hit)
{
    if (!(convex_gap(&volume->shape, shape).distance <= TOLERANCE))
        return false;
    Separation gap = convex_gap(&(Convex){.centre = volume->origin}, shape);
    hit->distance = MAX(gap.distance, 0);
    hit->position = gap.position;
    hit->normal = gap.normal;
    return true;
}

static QueryShape volume_moved(const QueryShape *volume, const Basis *by)
{
    return (QueryShape){convex_moved(&volume->shape, by), basis_point(by, volume->origin),
                        basis_direction(by, volume->direction), volume->length};
}

static bool is_any_near(const Hitboxes *hitboxes, const Row *near, int lane)
{
    for (int i = 0; i < hitboxes->names.count; i++) {
        if (near[i].lane[lane] != 0)
            return true;
    }
    return false;
}

/* Taking the query's shape to model space is less work than bringing the hitboxes out of it. */
static void test_actor(QuerySearch *search, const ActorSample *sample, const PosedHitboxes *posed,
                       const Row *near)
{
    const Hitboxes *hitboxes = posed->hitboxes;
    Basis to_world = basis_of(sample->placement), to_model = basis_inverse(&to_world);
    QueryShape volume = volume_moved(&search->volume, &to_model);
    const char *actor = NULL;
    for (int i = 0; i < hitboxes->names.count; i++) {
        const Hitbox *hitbox = &hitboxes->items[i];
        if (near[i].lane[posed->lane] == 0 ||
            !record_has_on(search->moment.from, sample->from, hitbox) ||
            !hitbox_has_tag(hitbox, &search->query->tags))
            continue;
        Convex shape = posed_hitboxes_shape(posed, &hitbox->shape);
        Hit hit = {sample->from->id, i, .name = hitboxes->names.items[i], .tags = &hitbox->tags};
        if (!(search->query->kind == QUERY_OVERLAP ? overlap : cast_shape)(&volume, &shape, &hit))
            continue;
        hit.actor = actor = actor ? actor : name_of(search, sample->from);
        const Names *ignored = &search->query->ignore;
        if (ignored->count && names_find(ignored, actor) >= 0)
            return;
        hit.position = basis_point(&to_world, hit.position);
        hit.normal = basis_direction(&to_world, hit.normal);
        search->hits[search->hit_count++] = hit;
    }
}

/* Spare lanes repeat the first. */
static WideSphereCast casts_for(const SphereCast *cast, const ActorSample *batch, int count)
{
    WideSphereCast casts = {.cast = cast};
    for (int lane = 0; lane < LANES; lane++) {
        const Placement *placement = &batch[lane < count ? lane : 0].placement;
        DVec3 origin = point_sub(cast->origin, point_of(placement->position));
        casts.origin[0].lane[lane] = (float)origin.x;
        casts.origin[1].lane[lane] = (float)origin.y;
        casts.origin[2].lane[lane] = (float)origin.z;
        for (int i = 0; i < 4; i++)
            casts.rotation[i].lane[lane] = placement->rotation.raw[i];
    }
    return casts;
}

static void test_batch(QuerySearch *search, const ActorSample *batch, int count)
{
    Arena *scratch = search->scratch;
    ArenaMark mark = arena_mark(scratch);
    Simd simd = search->moment.world->simd;
    const Character *character = actor_sample_character(batch);
    const Hitboxes *hitboxes = &character->hitboxes;
    const Row *poses[LANES] = {0};
    for (int lane = 0; lane < LANES; lane++)
        poses[lane] = lane < count ? actor_sample_pose(&batch[lane], PHYSICS_COSMETIC,
                                                       hitboxes->groups, scratch)
                                   : poses[0];
    PoseBatch matrices = batch_new(scratch, character->skeleton);
    SIMD_PICK(simd, pose_kernels)
        ->to_model(character->skeleton, hitboxes->groups, poses, character->scale, matrices);

    WideSphereCast casts = casts_for(&search->cast, batch, count);
    Row *near = ARENA_TAKE(scratch, Row, hitboxes->names.count);
    SIMD_PICK(simd, culling_kernels)->near_hitboxes(hitboxes, matrices.model, &casts, near);
    for (int lane = 0; lane < count; lane++) {
        if (!is_any_near(hitboxes, near, lane))
            continue;
        PosedHitboxes posed = {hitboxes, matrices.model, lane,
                               actor_sample_cells(&batch[lane], scratch)};
        test_actor(search, &batch[lane], &posed, near);
    }
    arena_rewind(scratch, mark);
}

static int compare_characters(const void *left, const void *right)
{
    const Candidate *a = left, *b = right;
    return a->record->character - b->record->character;
}

static int compare_nearness(const void *left, const void *right)
{
    const Candidate *a = left, *b = right;
    return (a->least > b->least) - (a->least < b->least);
}

static int compare_hits(const void *left, const void *right)
{
    const Hit *a = left, *b = right;
    if (a->distance != b->distance)
        return a->distance < b->distance ? -1 : 1;
    if (a->actor_id != b->actor_id)
        return a->actor_id < b->actor_id ? -1 : 1;
    return a->index - b->index;
}

static void keep_nearest(QuerySearch *search)
{
    qsort(search->hits, (size_t)search->hit_count, sizeof *search->hits, compare_hits);
    search->hit_count = MIN(search->hit_count, search->limit);
}

/* With a limit the nearest go first, so that the rest need not be posed. Without, whatever fills
 * batches is best. */
static void order_candidates(QuerySearch *search)
{
    bool mixed = false;
    for (int i = 0; i < search->candidate_count; i++)
        mixed |= compare_characters(&search->candidates[i], search->candidates) != 0;
    if (mixed || search->query->limit)
        qsort(search->candidates, (size_t)search->candidate_count, sizeof(Candidate),
              search->query->limit ? compare_nearness : compare_characters);
}

/* Takes candidates of one character from `*next` on, and returns how many it has kept. */
static int fill_batch(const QuerySearch *search, int *next, ActorSample batch[LANES])
{
    int filled = 0, character = search->candidates[*next].record->character;
    for (; *next < search->candidate_count && filled < LANES; ++*next) {
        const ActorRecord *record = search->candidates[*next].record;
        if (record->character != character)
            break;
        const Query *query = search->query;
        if (query->admits && !query->admits(query->context, name_of(search, record)))
            continue;
        filled += take_sample(search, record, &batch[filled]);
    }
    return filled;
}

static void test_candidates(QuerySearch *search)
{
    const Candidate *candidates = search->candidates;
    int count = search->candidate_count;
    size_t most = (size_t)search->on_levels.count;
    for (int i = 0; i < count; i++)
        most += (size_t)record_character(search->moment.from, candidates[i].record)
                    ->hitboxes.names.count;
    search->hits = ARENA_TAKE(search->scratch, Hit, most);
    for (; search->hit_count < search->on_levels.count; search->hit_count++)
        search->hits[search->hit_count] = search->on_levels.items[search->hit_count];
    for (int end = 0; end < count;) {
        ActorSample batch[LANES];
        int filled = fill_batch(search, &end, batch);
        if (filled)
            test_batch(search, batch, filled);
        if (search->hit_count < search->limit || end == count)
            continue;
        keep_nearest(search);
        if (search->hits[search->limit - 1].distance < candidates[end].least)
            return;
    }
    keep_nearest(search);
}

const QuerySearch *query_begin(World *world, const Query *query, Arena *scratch, Error *err)
{
    QuerySearch *search = ARENA_TAKE(scratch, QuerySearch, 1);
    *search = (QuerySearch){query, .scratch = scratch};
    if (query->moment)
        search->moment = *query->moment;
    if (!query_check(world, query, &search->volume, &search->limit, err) ||
        (!query->moment &&
         !history_time_find(world, query->time, query->rate, &search->moment, err)))
        return NULL;
    if (query->as_recipes)
        history_time_use_recipes(&search->moment);
    if (world->definition->levels.names.count && (!query->levels || query->levels->count))
        search->on_levels = query_levels(query, &search->volume, &search->moment, scratch);
    if (query->skips_hitboxes)
        return search;
    if (search->moment.from)
        find_candidates(search);
    if (search->moment.from && search->moment.to && search->moment.as_recipes)
        add_attached(search);
    return search;
}

Hits query_finish(const QuerySearch *begun, Arena *scratch)
{
    QuerySearch search = *begun;
    search.scratch = scratch;
    if (search.candidate_count)
        order_candidates(&search);
    test_candidates(&search);
    return (Hits){search.moment.tick, search.moment.time, search.hits, search.hit_count};
}

bool world_query(World *world, const Query *query, Arena *scratch, Hits *hits, Error *err)
{
    const QuerySearch *search = query_begin(world, query, scratch, err);
    if (search)
        *hits = query_finish(search, scratch);
    return search != NULL;
}

int query_actor_count(const QuerySearch *search)
{
    return search->candidate_count;
}

const HistoryTime *query_moment(const QuerySearch *search)
{
    return &search->moment;
}

const QuerySearch *query_detach(const QuerySearch *search, Arena *arena)
{
    const Query *query = search->query;
    Query rest = {.kind = query->kind,
                  .limit =
                      query->limit ? arena_copy(arena, query->limit, sizeof *query->limit) : NULL,
                  .ignore = names_build(arena, query->ignore.items, query->ignore.count),
                  .tags = names_build(arena, query->tags.items, query->tags.count)};
    QuerySearch *copy = arena_copy(arena, search, sizeof *search);
    copy->query = arena_copy(arena, &rest, sizeof rest);
    copy->candidates =
        arena_copy(arena, search->candidates, sizeof(Candidate) * (size_t)search->candidate_count);
    if (search->on_levels.count)
        copy->on_levels.items = arena_copy(arena, search->on_levels.items,
                                           sizeof(Hit) * (size_t)search->on_levels.count);
    copy->detached = ARENA_TAKE(arena, DetachedActor, search->moment.from->records.count);
    for (int i = 0; i < search->candidate_count; i++) {
        const ActorRecord *record = search->candidates[i].record;
        DetachedActor *actor = detached_actor(copy, record);
        bool is_there = history_time_sample(&copy->moment, record, &actor->sample);
        actor->name = is_there ? arena_text(arena, name_of(search, record)) : NULL;
    }
    return copy;
}

void hits_keep_nearest(Hits *hits, int limit)
{
    if (hits->count)
        qsort(hits->items, (size_t)hits->count, sizeof *hits->items, compare_hits);
    hits->count = MIN(hits->count, limit);
}
