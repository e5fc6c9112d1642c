/* A tick's motion is followed through as many instants as a batch has lanes, with local poses
 * interpolated as a client would, so a blade moves along its arc. Between instants, it and its
 * target each move in a straight line. */
#include "hits/weapons.h"

#include "base/datum.h"
#include "character/posed_hitboxes.h"
#include "history/history.h"
#include "history/history_time.h"
#include "hits/culling.h"
#include "world/actor_table.h"
#include "world/jumps.h"
#include "world/swings.h"

enum { PIECES = LANES - 1 };

/* Metres within which a weapon has touched. */
static const double TOLERANCE = 1e-4;

/* An actor from the last tick to this one. One that is new, or has teleported, stands still. */
typedef struct {
    const HistoryFrame *pages[2];
    const ActorRecord *records[2];
    Placement start;
    const Actor *jumper; /* if its pose has jumped */
} TickMotion;

/* A passage at each instant. */
typedef struct {
    PosedHitboxes all_posed_boxes[LANES];
    Basis bases[LANES];
} Path;

typedef struct {
    const ActorRecord *target;
    int hitbox;
    double when; /* as a part of the tick */
    Separation contact;
} WeaponHit;

typedef struct {
    Actor *actor;
    int weapon;
    Convex blade[LANES];
    Convex bound; /* a sphere, around all of those */
    Arena *scratch;
} WeaponSweep;

static TickMotion motion_of(const World *world, const ActorRecord *now, Arena *scratch)
{
    const HistoryFrame *page = history_page(&world->history, 0),
                       *before = history_page(&world->history, 1);
    const ActorRecord *was = history_frame_follow(before, page, now);
    Actor *actor = world_actor_with_id(world, now->id);
    TickMotion still = {{page, page}, {now, now}, .start = now->placement};
    if (!was)
        return still;
    Jump jump = actor_find_jump(actor, scratch);
    Placement start =
        jump.in_place ? placement_compose(was->placement, jump.shift) : was->placement;
    if (glms_vec3_distance(start.position, now->placement.position) >
        actor->character->physics->teleport_distance)
        return still;
    return (TickMotion){{before, page}, {was, now}, start, jump.in_pose ? actor : NULL};
}

static const Row *pose_at_start(const TickMotion *motion, const bool *groups, Arena *scratch)
{
    if (!motion->jumper)
        return record_pose(motion->pages[0], motion->records[0], PHYSICS_COSMETIC, groups, scratch);
    PoseInputs inputs = actor_pose_before_motion(motion->jumper, scratch);
    inputs.results[PHYSICS_AUTHORITATIVE] =
        actor_pose_inputs(motion->jumper, PHYSICS_COSMETIC).results[PHYSICS_AUTHORITATIVE];
    return pose_evaluate(&inputs, groups, scratch);
}

static const double *cells_between(const double *from, const double *to, int count, double amount,
                                   Arena *scratch)
{
    double *cells = from ? ARENA_TAKE(scratch, double, count) : NULL;
    for (int i = 0; cells && i < count; i++)
        cells[i] = from[i] + (to[i] - from[i]) * amount;
    return cells;
}

static void follow(const TickMotion *motion, const bool *groups, Simd simd, Path *path,
                   Arena *scratch)
{
    const Character *character = record_character(motion->pages[1], motion->records[1]);
    const Skeleton *skeleton = character->skeleton;
    const PoseKernels *kernels = SIMD_PICK(simd, pose_kernels);
    const Row *ends[] = {
        pose_at_start(motion, groups, scratch),
        record_pose(motion->pages[1], motion->records[1], PHYSICS_COSMETIC, groups, scratch)};
    const Row *poses[LANES];
    const double *cells[2];
    for (int i = 0; i < 2; i++)
        cells[i] = record_cells(motion->pages[i], motion->records[i], scratch);
    PoseBatch batch = batch_new(scratch, skeleton);
    for (int lane = 0; lane < LANES; lane++) {
        float amount = (float)lane / PIECES;
        Row *pose = pose_copy(scratch, skeleton, ends[0]);
        kernels->override(skeleton, groups, pose, ends[1], NULL, amount);
        poses[lane] = pose;
        path->bases[lane] =
            basis_of(placement_between(motion->start, motion->records[1]->placement, amount));
        path->all_posed_boxes[lane] = (PosedHitboxes){
            &character->hitboxes, batch.model, lane,
            cells_between(cells[0], cells[1], character->graph.cell_count, amount, scratch)};
    }
    kernels->to_model(skeleton, groups, poses, character->scale, batch);
}

static void trace(const Path *path, const Collider *shape, Convex shapes[LANES])
{
    for (int lane = 0; lane < LANES; lane++) {
        Convex in_model = posed_hitboxes_shape(&path->all_posed_boxes[lane], shape);
        shapes[lane] = convex_moved(&in_model, &path->bases[lane]);
    }
}

static bool are_near(const Convex *sphere, DVec3 centre, double radius)
{
    DVec3 between = point_sub(sphere->centre, centre);
    double limit = sphere->radius + radius + TOLERANCE;
    return point_dot(between, between) <= limit * limit;
}

static bool could_reach(const WeaponSweep *stroke, const Path *path, const Collider *shape)
{
    DVec3 first = {0};
    double radius = 0;
    for (int lane = 0; lane < LANES; lane++) {
        Convex bound = posed_hitboxes_bound(&path->all_posed_boxes[lane], shape);
        DVec3 centre = basis_point(&path->bases[lane], bound.centre);
        first = lane ? first : centre;
        radius = MAX(radius, point_length(point_sub(centre, first)) + bound.radius);
    }
    return are_near(&stroke->bound, first, radius);
}

static void strike_hitbox(const WeaponSweep *stroke, const Path *path, const Collider *shape,
                          int hitbox, WeaponHit *earliest)
{
    Convex shapes[LANES];
    trace(path, shape, shapes);
    for (int piece = 0; piece < PIECES && piece < earliest->when * PIECES; piece++) {
        Separation contact;
        double t = convex_meet(stroke->blade + piece, shapes + piece, TOLERANCE, &contact);
        if (t >= 0 && (piece + t) / PIECES < earliest->when)
            *earliest = (WeaponHit){earliest->target, hitbox, (piece + t) / PIECES, contact};
    }
}

/* Its `hitbox` is -1 for a miss. */
static WeaponHit strike_target(const WeaponSweep *stroke, const TickMotion *motion)
{
    const HistoryFrame *page = motion->pages[1];
    const ActorRecord *target = motion->records[1];
    const Hitboxes *hitboxes = &record_character(page, target)->hitboxes;
    const Weapon *weapon = &stroke->actor->character->hitboxes.weapons[stroke->weapon];
    ArenaMark mark = arena_mark(stroke->scratch);
    Path path;
    follow(motion, hitboxes->groups, stroke->actor->world->simd, &path, stroke->scratch);
    WeaponHit earliest = {target, -1, .when = 2};
    for (int i = 0; i < hitboxes->names.count; i++) {
        const Hitbox *hitbox = &hitboxes->items[i];
        if (record_has_on(page, target, hitbox) && hitbox_has_tag(hitbox, &weapon->against) &&
            could_reach(stroke, &path, &hitbox->shape))
            strike_hitbox(stroke, &path, &hitbox->shape, i, &earliest);
    }
    arena_rewind(stroke->scratch, mark);
    return earliest;
}

/* Actors that are attached to one another, as a sword is to its owner, have the same bearer. */
static uint32_t bearer_of(const World *world, uint32_t id)
{
    for (const Actor *actor; (actor = world_actor_with_id(world, id));
         id = actor->rig->attachment.parent) {
        if (!actor->rig->attachment.parent)
            break;
    }
    return id;
}

static bool is_fair_game(const WeaponSweep *stroke, uint32_t id)
{
    const Actor *actor = stroke->actor;
    const Swing *swing = actor_swing(actor, &actor->character->hitboxes.weapons[stroke->weapon]);
    for (int i = 0; i < swing->target_count; i++) {
        if (swing->targets[i] == id)
            return false;
    }
    return bearer_of(actor->world, id) != bearer_of(actor->world, actor->id);
}

static int compare_strikes(const void *left, const void *right)
{
    const WeaponHit *a = left, *b = right;
    if (a->when != b->when)
        return a->when < b->when ? -1 : 1;
    return a->target->id < b->target->id ? -1 : 1;
}

/* Returns how many, the earliest first. */
static int find_strikes(const WeaponSweep *stroke, const ActorBounds *crowd, WeaponHit **strikes)
{
    const World *world = stroke->actor->world;
    const HistoryFrame *page = history_page(&world->history, 0);
    int *near = ARENA_TAKE(stroke->scratch, int, page->records.count);
    SphereCast course = {stroke->bound.centre, .radius = stroke->bound.radius};
    int candidates = SIMD_PICK(world->simd, culling_kernels)->near_actors(crowd, &course, near);
    int count = 0;
    *strikes = ARENA_TAKE(stroke->scratch, WeaponHit, candidates);
    for (int i = 0; i < candidates; i++) {
        const ActorRecord *record = &page->records.items[near[i]];
        if (!is_fair_game(stroke, record->id))
            continue;
        TickMotion motion = motion_of(world, record, stroke->scratch);
        (*strikes)[count] = strike_target(stroke, &motion);
        count += (*strikes)[count].hitbox >= 0;
    }
    qsort(*strikes, (size_t)count, sizeof **strikes, compare_strikes);
    return count;
}

static void add_text(Buffer *data, const char *key, const char *text)
{
    datum_add_text(data, key);
    datum_add_text(data, text);
}

static void add_vector(Buffer *data, const char *key, DVec3 v)
{
    datum_add_text(data, key);
    datum_add(data, (DatumItem){DATUM_VECTOR, .components = {v.x, v.y, v.z}});
}

static void report(const WeaponSweep *stroke, const WeaponHit *strike)
{
    World *world = stroke->actor->world;
    const Actor *target = world_actor_with_id(world, strike->target->id);
    const Hitboxes *hitboxes = &target->character->hitboxes;
    const Names *tags = &hitboxes->items[strike->hitbox].tags;
    double time = ((double)world->tick - 1 + strike->when) / world->definition->tick_rate;
    Buffer *data = &world->note;
    data->size = 0;
    datum_add(data, (DatumItem){.kind = DATUM_MAP});
    add_text(data, "hitbox", hitboxes->names.items[strike->hitbox]);
    add_vector(data, "normal", strike->contact.normal);
    add_vector(data, "position", strike->contact.position);
    datum_add_text(data, "tags");
    datum_add(data, (DatumItem){.kind = DATUM_LIST});
    for (int i = 0; i < tags->count; i++)
        datum_add_text(data, tags->items[i]);
    datum_add(data, (DatumItem){.kind = DATUM_END});
    add_text(data, "target", target->name);
    datum_add_text(data, "time");
    datum_add(data, (DatumItem){DATUM_NUMBER, .number = time});
    add_text(data, "weapon", stroke->actor->character->hitboxes.weapon_names.items[stroke->weapon]);
    datum_add(data, (DatumItem){.kind = DATUM_END});
    world_raise(world, stroke->actor, EVENT_PLAIN, "weapon.hit", buffer_bytes(data));
}

static void trace_blade(WeaponSweep *stroke)
{
    const Actor *actor = stroke->actor;
    const History *history = &actor->world->history;
    const Hitboxes *own = &actor->character->hitboxes;
    TickMotion motion = motion_of(
        actor->world, history_frame_find(history_page(history, 0), actor->id), stroke->scratch);
    Path path;
    follow(&motion, own->weapon_groups, actor->world->simd, &path, stroke->scratch);
    trace(&path, &own->weapons[stroke->weapon].shape, stroke->blade);
    Convex *bound = &stroke->bound;
    bound->centre = stroke->blade[LANES / 2].centre;
    for (const Convex *blade = stroke->blade; blade < stroke->blade + LANES; blade++)
        bound->radius = fmax(bound->radius, point_length(point_sub(blade->centre, bound->centre)) +
                                                convex_extent(blade));
}

static void sweep(Actor *actor, int index, const ActorBounds *crowd, Arena *scratch)
{
    const Weapon *weapon = &actor->character->hitboxes.weapons[index];
    Swing *swing = actor_swing(actor, weapon);
    ArenaMark mark = arena_mark(scratch);
    WeaponSweep stroke = {actor, index, .scratch = scratch};
    trace_blade(&stroke);
    WeaponHit *strikes;
    int count = find_strikes(&stroke, crowd, &strikes);
    for (int i = 0; i < count && swing->target_count < weapon->max_targets; i++) {
        swing->targets[swing->target_count++] = strikes[i].target->id;
        report(&stroke, &strikes[i]);
    }
    arena_rewind(scratch, mark);
}

static ActorBounds survey(const History *history, Arena *scratch)
{
    ActorBounds crowd =
        crowd_between(history_page(history, 0), history_page(history, 1), 0.5f, scratch);
    crowd.spread = 0.5f;
    return crowd;
}

/* The crowd is surveyed by the first weapon that needs it. */
static void sweep_actor(Actor *actor, ActorBounds *crowd, Arena *scratch)
{
    const Hitboxes *hitboxes = &actor->character->hitboxes;
    for (int index = 0; index < hitboxes->weapon_names.count; index++) {
        const Weapon *weapon = &hitboxes->weapons[index];
        Swing *swing = actor_swing(actor, weapon);
        bool is_open = activations_hold(weapon->during, actor->run.graph, actor->run.state);
        if ((is_open || swing->ended) && swing->target_count < weapon->max_targets) {
            if (!crowd->from)
                *crowd = survey(&actor->world->history, scratch);
            sweep(actor, index, crowd, scratch);
        }
        swing->ended = false;
        if (!is_open)
            forget_targets(swing);
    }
}

void weapons_sweep(World *world)
{
    bool any = false;
    for (int i = 0; i < world->definition->character_names.count; i++)
        any |= world->definition->characters[i].hitboxes.weapon_names.count > 0;
    Arena *scratch = world_scratch(world);
    ArenaMark mark = arena_mark(scratch);
    ActorBounds crowd = {0};
    for (int i = 0; any && i < world->actors.count; i++) {
        if (world->actors.items[i]->started)
            sweep_actor(world->actors.items[i], &crowd, scratch);
    }
    arena_rewind(scratch, mark);
}
