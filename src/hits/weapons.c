/* A tick's motion is followed through as many instants as a batch has lanes, with local poses
 * interpolated as a client would, so a blade moves along its arc. Between instants, it and its
 * target each move in a straight line. */
#include "hits/weapons.h"

#include <string.h>

#include "base/datum.h"
#include "character/posed_hitboxes.h"
#include "history/history.h"
#include "history/history_time.h"
#include "hits/blocking.h"
#include "hits/broad_phase.h"
#include "rig/affine.h"
#include "world/actor_table.h"
#include "world/attach.h"
#include "world/jumps.h"
#include "world/swings.h"

enum { PIECES = LANES - 1 };

/* Metres within which a weapon has touched. */
static const double TOLERANCE = 1e-4;

/* Metres by which a bound must be missed, which covers that and rounding. */
static const double SPARE = 2e-3;

/* An actor from the last tick to this one. One that is new, or has teleported, stands still. */
typedef struct {
    const HistoryFrame *frames[2];
    const ActorRecord *records[2];
    Placement start;
    const Actor *jumper; /* if its pose has jumped */
} TickMotion;

/* A TickMotion at each instant. */
typedef struct {
    PosedHitboxes hitboxes[LANES];
    Basis bases[LANES];
} PosedInstants;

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
    Convex bound;       /* a sphere, around all of those */
    double spared_team; /* 0 for none */
    WeaponPath path;    /* only if levels can block it */
    Arena *scratch;
} WeaponSweep;

static TickMotion motion_of(const World *world, const ActorRecord *now, Arena *scratch)
{
    const HistoryFrame *frame = history_frame_at(&world->history, 0),
                       *before = history_frame_at(&world->history, 1);
    const ActorRecord *was = history_frame_follow(before, frame, now);
    Actor *actor = world_actor_with_id(world, now->id);
    TickMotion still = {{frame, frame}, {now, now}, .start = now->placement};
    if (!was)
        return still;
    Jump jump = actor_find_jump(actor, scratch);
    Placement start =
        jump.in_place ? placement_compose(was->placement, jump.shift) : was->placement;
    if (glms_vec3_distance(start.position, now->placement.position) >
        actor->character->physics->teleport_distance)
        return still;
    return (TickMotion){{before, frame}, {was, now}, start, jump.in_pose ? actor : NULL};
}

static const Row *pose_at_start(const TickMotion *motion, const bool *groups, Arena *scratch)
{
    if (!motion->jumper)
        return record_pose(motion->frames[0], motion->records[0], PHYSICS_COSMETIC, groups,
                           scratch);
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

/* The bytes up to the end of the last of `groups`, which have no scalars. */
static size_t pose_size_of_groups(const Skeleton *skeleton, const bool *groups)
{
    int count = skeleton->group_count;
    while (count && !groups[count - 1])
        count--;
    return sizeof(Row) * GROUP_ROWS * (size_t)count;
}

static void pose_instants(const TickMotion *motion, const bool *groups, Simd simd,
                          Row *poses[LANES], Arena *scratch)
{
    const Skeleton *skeleton = record_character(motion->frames[1], motion->records[1])->skeleton;
    const PoseKernels *kernels = SIMD_PICK(simd, pose_kernels);
    const Row *ends[] = {
        pose_at_start(motion, groups, scratch),
        record_pose(motion->frames[1], motion->records[1], PHYSICS_COSMETIC, groups, scratch)};
    size_t used = pose_size_of_groups(skeleton, groups);
    for (int lane = 0; lane < LANES; lane++) {
        poses[lane] = memcpy(arena_take(scratch, pose_size(skeleton)), ends[0], used);
        kernels->override(skeleton, groups, poses[lane], ends[1], NULL, (float)lane / PIECES);
    }
}

static void follow(const TickMotion *motion, const bool *groups, Simd simd, PosedInstants *path,
                   Arena *scratch)
{
    const Character *character = record_character(motion->frames[1], motion->records[1]);
    const Skeleton *skeleton = character->skeleton;
    Row *poses[LANES];
    pose_instants(motion, groups, simd, poses, scratch);
    const double *cells[2];
    for (int i = 0; i < 2; i++)
        cells[i] = record_cells(motion->frames[i], motion->records[i], scratch);
    PoseBatch batch = batch_new(scratch, skeleton);
    for (int lane = 0; lane < LANES; lane++) {
        float amount = (float)lane / PIECES;
        path->bases[lane] =
            basis_of(placement_between(motion->start, motion->records[1]->placement, amount));
        path->hitboxes[lane] = (PosedHitboxes){
            &character->hitboxes, batch.model, lane,
            cells_between(cells[0], cells[1], character->graph.cell_count, amount, scratch)};
    }
    SIMD_PICK(simd, pose_kernels)
        ->to_model(skeleton, groups, (const Row **)poses, character->scale, batch);
}

static void trace(const PosedInstants *path, const Collider *shape, Convex shapes[LANES])
{
    for (int lane = 0; lane < LANES; lane++) {
        Convex in_model = posed_hitboxes_shape(&path->hitboxes[lane], shape);
        shapes[lane] = convex_moved(&in_model, &path->bases[lane]);
    }
}

static bool are_near(const Convex *sphere, DVec3 centre, double radius)
{
    DVec3 between = point_sub(sphere->centre, centre);
    double limit = sphere->radius + radius + TOLERANCE;
    return point_dot(between, between) <= limit * limit;
}

static bool could_reach(const WeaponSweep *sweep, const PosedInstants *path, const Collider *shape)
{
    DVec3 first = {0};
    double radius = 0, overhang = 0;
    for (int lane = 0; lane < LANES; lane++) {
        const PosedHitboxes *posed = &path->hitboxes[lane];
        overhang = lane && !posed->cells ? overhang : shape_overhang(shape, posed->cells);
        Convex bound = posed_hitboxes_bound(posed, shape, overhang);
        DVec3 centre = basis_point(&path->bases[lane], bound.centre);
        first = lane ? first : centre;
        radius = MAX(radius, point_length(point_sub(centre, first)) + bound.radius);
    }
    return are_near(&sweep->bound, first, radius);
}

/* A blade fills little of its own bound. Between two instants it stays within their convex hull, so
 * a sphere is out of its reach if one plane parts it from both. */
static bool could_touch(const WeaponSweep *sweep, const Convex *sphere)
{
    for (const Convex *blade = sweep->blade; blade < sweep->blade + PIECES; blade++) {
        Separation gap = convex_gap(sphere, blade);
        if (!(gap.distance > SPARE && convex_gap_along(sphere, blade + 1, gap.normal) > SPARE))
            return true;
    }
    return false;
}

static void hit_hitbox(const WeaponSweep *sweep, const PosedInstants *path, const Collider *shape,
                       int hitbox, WeaponHit *earliest)
{
    Convex shapes[LANES];
    trace(path, shape, shapes);
    for (int piece = 0; piece < PIECES && piece < earliest->when * PIECES; piece++) {
        Separation contact;
        double t = convex_meet(sweep->blade + piece, shapes + piece, TOLERANCE, &contact);
        if (t >= 0 && (piece + t) / PIECES < earliest->when)
            *earliest = (WeaponHit){earliest->target, hitbox, (piece + t) / PIECES, contact};
    }
}

static bool is_exposed(const HistoryFrame *frame, const ActorRecord *target, const Hitbox *hitbox,
                       const Weapon *weapon)
{
    return record_has_on(frame, target, hitbox) && hitbox_has_tag(hitbox, &weapon->against);
}

/* Its `hitbox` is -1 for a miss. */
static WeaponHit hit_target(const WeaponSweep *sweep, const TickMotion *motion)
{
    const HistoryFrame *frame = motion->frames[1];
    const ActorRecord *target = motion->records[1];
    const Hitboxes *hitboxes = &record_character(frame, target)->hitboxes;
    const Weapon *weapon = &sweep->actor->character->hitboxes.weapons[sweep->weapon];
    WeaponHit earliest = {target, -1, .when = 2};
    int first = 0;
    while (first < hitboxes->names.count &&
           !is_exposed(frame, target, &hitboxes->items[first], weapon))
        first++;
    if (first == hitboxes->names.count)
        return earliest;
    ArenaMark mark = arena_mark(sweep->scratch);
    PosedInstants path;
    follow(motion, hitboxes->groups, sweep->actor->world->simd, &path, sweep->scratch);
    for (int i = first; i < hitboxes->names.count; i++) {
        const Hitbox *hitbox = &hitboxes->items[i];
        if (is_exposed(frame, target, hitbox, weapon) && could_reach(sweep, &path, &hitbox->shape))
            hit_hitbox(sweep, &path, &hitbox->shape, i, &earliest);
    }
    arena_rewind(sweep->scratch, mark);
    return earliest;
}

/* Actors that are attached to one another, as a sword is to its owner, have the same root. */
static uint32_t attachment_root(const World *world, uint32_t id)
{
    for (const Actor *actor; (actor = world_actor_with_id(world, id));
         id = actor->rig->attachment.parent) {
        if (!actor->rig->attachment.parent)
            break;
    }
    return id;
}

/* One with none has that of the actor that it is attached to. */
static double team_of(const Actor *actor)
{
    double team = 0;
    for (; actor && team == 0; actor = actor_parent(actor))
        team = value_get(&actor->character->hitboxes.team, actor->run.state->cells);
    return team;
}

static bool can_hit(const WeaponSweep *sweep, uint32_t id)
{
    const Actor *actor = sweep->actor;
    const Swing *swing = actor_swing(actor, &actor->character->hitboxes.weapons[sweep->weapon]);
    for (int i = 0; i < swing->target_count; i++) {
        if (swing->targets[i] == id)
            return false;
    }
    if (sweep->spared_team != 0 &&
        team_of(world_actor_with_id(actor->world, id)) == sweep->spared_team)
        return false;
    return attachment_root(actor->world, id) != attachment_root(actor->world, actor->id);
}

static int compare_hits(const void *left, const void *right)
{
    const WeaponHit *a = left, *b = right;
    if (a->when != b->when)
        return a->when < b->when ? -1 : 1;
    return a->target->id < b->target->id ? -1 : 1;
}

static int find_near(const World *world, const BroadPhase *broad, const Reach *reach, int *near)
{
    SphereCast cast = {reach->centre, .radius = reach->radius};
    return broad_phase_search(broad, world, &cast, near);
}

/* Returns how many, the earliest first. */
static int find_hits(const WeaponSweep *sweep, const BroadPhase *broad, WeaponHit **hits)
{
    World *world = sweep->actor->world;
    const HistoryFrame *frame = history_frame_at(&world->history, 0);
    Reach reach = {sweep->actor->id, sweep->bound.centre, sweep->bound.radius};
    LIST_PUSH(world->interactions.reaches, reach);
    int *near = ARENA_TAKE(sweep->scratch, int, frame->records.count);
    int candidates = find_near(world, broad, &reach, near);
    int count = 0;
    *hits = ARENA_TAKE(sweep->scratch, WeaponHit, candidates);
    for (int i = 0; i < candidates; i++) {
        const ActorRecord *record = &frame->records.items[near[i]];
        world_interact(world, reach.actor, record->id);
        Convex sphere = actor_bounds_sphere(&broad->bounds, near[i]);
        if (!could_touch(sweep, &sphere) || !can_hit(sweep, record->id))
            continue;
        TickMotion motion = motion_of(world, record, sweep->scratch);
        (*hits)[count] = hit_target(sweep, &motion);
        count += (*hits)[count].hitbox >= 0;
    }
    qsort(*hits, (size_t)count, sizeof **hits, compare_hits);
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

static void report(const WeaponSweep *sweep, const WeaponHit *hit)
{
    World *world = sweep->actor->world;
    const Actor *target = world_actor_with_id(world, hit->target->id);
    const Hitboxes *hitboxes = &target->character->hitboxes;
    const Names *tags = &hitboxes->items[hit->hitbox].tags;
    double time = ((double)world->tick - 1 + hit->when) / world->definition->tick_rate;
    Buffer *data = &world->scratch_datum;
    data->size = 0;
    datum_add(data, (DatumItem){.kind = DATUM_MAP});
    add_text(data, "hitbox", hitboxes->names.items[hit->hitbox]);
    const Actor *holder = actor_parent(sweep->actor);
    if (holder && sweep->actor->character->hitboxes.weapons[sweep->weapon].holder_events.count)
        add_text(data, "holder", holder->name);
    add_vector(data, "normal", hit->contact.normal);
    add_vector(data, "position", hit->contact.position);
    datum_add_text(data, "tags");
    datum_add(data, (DatumItem){.kind = DATUM_LIST});
    for (int i = 0; i < tags->count; i++)
        datum_add_text(data, tags->items[i]);
    datum_add(data, (DatumItem){.kind = DATUM_END});
    add_text(data, "target", target->name);
    datum_add_text(data, "time");
    datum_add(data, (DatumItem){DATUM_NUMBER, .number = time});
    add_text(data, "weapon", sweep->actor->character->hitboxes.weapon_names.items[sweep->weapon]);
    datum_add(data, (DatumItem){.kind = DATUM_END});
    world_raise(world, sweep->actor, EVENT_PLAIN, "weapon.hit", buffer_bytes(data));
}

static TickMotion actor_motion(const Actor *actor, Arena *scratch)
{
    const HistoryFrame *frame = history_frame_at(&actor->world->history, 0);
    return motion_of(actor->world, history_frame_find(frame, actor->id), scratch);
}

/* Where the actor is at each instant. One that is attached goes along its socket's arc. */
static void place_instants(const Actor *actor, const TickMotion *motion, Placement places[LANES],
                           Arena *scratch)
{
    const Actor *parent = actor_parent(actor);
    if (!parent || !parent->started || motion->frames[0] == motion->frames[1]) {
        for (int lane = 0; lane < LANES; lane++)
            places[lane] = placement_between(motion->start, motion->records[1]->placement,
                                             (float)lane / PIECES);
        return;
    }
    const Attachment *attachment = &actor->rig->attachment;
    const Skeleton *skeleton = parent->character->skeleton;
    TickMotion carrying = actor_motion(parent, scratch);
    place_instants(parent, &carrying, places, scratch);
    bool *groups = ARENA_NEW(scratch, bool, skeleton->group_count + 1);
    if (attachment->joint >= 0)
        skeleton_want_joint(skeleton, groups, attachment->joint);
    Row *poses[LANES];
    pose_instants(&carrying, groups, actor->world->simd, poses, scratch);
    for (int lane = 0; lane < LANES; lane++) {
        PoseContext posing = {skeleton, parent->character->scale, .pose = poses[lane],
                              .scratch = scratch};
        Placement socket = {joint_affine(&posing, attachment->joint).origin,
                            quat_normalize(model_space_rotation(&posing, attachment->joint))};
        places[lane] =
            placement_compose(places[lane], placement_compose(socket, attachment->offset));
    }
}

/* A weapon on no joint is held at its actor's origin if that is attached, and otherwise by nothing.
 */
static void trace_grip(WeaponSweep *sweep, const PosedInstants *posed, int frame)
{
    const World *world = sweep->actor->world;
    WeaponPath *path = &sweep->path;
    path->blade = sweep->blade;
    path->holder = world_actor_with_id(world, attachment_root(world, sweep->actor->id));
    path->body = point_of(actor_motion(path->holder, sweep->scratch).start.position);
    for (int lane = 0; lane < LANES; lane++)
        path->grips[lane] = frame < 0 && path->holder == sweep->actor
                                ? sweep->blade[lane].centre
                                : basis_point(&posed->bases[lane],
                                              posed_hitboxes_origin(&posed->hitboxes[lane], frame));
}

static void trace_blade(WeaponSweep *sweep)
{
    const Actor *actor = sweep->actor;
    const Hitboxes *own = &actor->character->hitboxes;
    TickMotion motion = actor_motion(actor, sweep->scratch);
    PosedInstants path;
    follow(&motion, own->weapon_groups, actor->world->simd, &path, sweep->scratch);
    if (actor->rig->attachment.parent) {
        Placement places[LANES];
        place_instants(actor, &motion, places, sweep->scratch);
        for (int lane = 0; lane < LANES; lane++)
            path.bases[lane] = basis_of(places[lane]);
    }
    trace(&path, &own->weapons[sweep->weapon].shape, sweep->blade);
    if (own->weapons[sweep->weapon].level_count)
        trace_grip(sweep, &path, own->weapons[sweep->weapon].shape.at.frame);
    Convex *bound = &sweep->bound;
    bound->centre = sweep->blade[LANES / 2].centre;
    for (const Convex *blade = sweep->blade; blade < sweep->blade + LANES; blade++)
        bound->radius = fmax(bound->radius, point_length(point_sub(blade->centre, bound->centre)) +
                                                convex_extent(blade));
}

static void sweep_weapon(Actor *actor, int index, const BroadPhase *broad, Arena *scratch)
{
    const Weapon *weapon = &actor->character->hitboxes.weapons[index];
    Swing *swing = actor_swing(actor, weapon);
    if (swing->touch == SWING_IS_BLOCKED)
        return;
    ArenaMark mark = arena_mark(scratch);
    WeaponSweep sweep = {actor, index, .scratch = scratch};
    if (value_get(&weapon->friendly_fire, actor->run.state->cells) == 0)
        sweep.spared_team = team_of(actor);
    trace_blade(&sweep);
    Blocking blocking = blocking_find(actor, weapon, &sweep.path, scratch);
    WeaponHit *hits;
    int count = find_hits(&sweep, broad, &hits);
    for (int i = 0; i < count && swing->target_count < weapon->max_targets; i++) {
        if (!blocking_allows(&blocking, &sweep.path, hits[i].when, hits[i].contact.position))
            continue;
        swing->targets[swing->target_count++] = hits[i].target->id;
        report(&sweep, &hits[i]);
    }
    blocking_report(&blocking, actor, index);
    arena_rewind(scratch, mark);
}

static BroadPhase bound_tick(const HistoryFrame *frame, const HistoryFrame *before, Arena *scratch)
{
    BroadPhase broad = broad_phase_between(frame, before, 0.5f, scratch);
    broad.bounds.spread = 0.5f;
    return broad;
}

void weapon_reaches_interact(World *world, const Interactions *swept, const HistoryFrame *frame,
                             const HistoryFrame *before)
{
    Arena *scratch = world_scratch(world);
    ArenaMark mark = arena_mark(scratch);
    BroadPhase broad = bound_tick(frame, before, scratch);
    int *near = ARENA_TAKE(scratch, int, frame->records.count);
    for (int i = 0; i < swept->reaches.count; i++) {
        const Reach *reach = &swept->reaches.items[i];
        int count = find_near(world, &broad, reach, near);
        for (int j = 0; j < count; j++)
            world_interact(world, reach->actor, frame->records.items[near[j]].id);
    }
    arena_rewind(scratch, mark);
}

/* `broad` is filled by the first weapon that needs it. */
static void sweep_actor(Actor *actor, BroadPhase *broad, Arena *scratch)
{
    const Hitboxes *hitboxes = &actor->character->hitboxes;
    for (int index = 0; index < hitboxes->weapon_names.count; index++) {
        const Weapon *weapon = &hitboxes->weapons[index];
        Swing *swing = actor_swing(actor, weapon);
        bool is_open = activations_hold(weapon->during, actor->run.graph, actor->run.state) ||
                       (weapon->holder_events.count && holder_is_swinging(actor, weapon));
        if ((is_open || swing->ended) &&
            value_get(&weapon->enabled, actor->run.state->cells) != 0 &&
            swing->target_count < weapon->max_targets) {
            if (!broad->frame)
                *broad = bound_tick(history_frame_at(&actor->world->history, 0),
                                    history_frame_at(&actor->world->history, 1), scratch);
            sweep_weapon(actor, index, broad, scratch);
        }
        swing->ended = false;
        if (!is_open)
            swing_reset(swing);
    }
}

void weapons_sweep(World *world)
{
    bool any = false;
    for (int i = 0; i < world->definition->character_names.count; i++)
        any |= world->definition->characters[i].hitboxes.weapon_names.count > 0;
    Arena *scratch = world_scratch(world);
    ArenaMark mark = arena_mark(scratch);
    BroadPhase broad = {.frame = NULL};
    for (int i = 0; any && i < world->actors.count; i++) {
        if (world->actors.items[i]->started)
            sweep_actor(world->actors.items[i], &broad, scratch);
    }
    arena_rewind(scratch, mark);
}
