/* Contacts with a level. Each lane searches its tree alone, and the planes that it finds are then
 * held like any collider's.
 *
 * The lengths of the bones have the last word in a substep, so they can pull a particle through a
 * face. The bone to it then crosses that face, which is how it finds its way back. */
#include "base/memory.h"
#include "level/planes.h"
#include "physics/solver.h"

enum { BONE_SLOT = MAX_LEVEL_PLANES, SLOTS };

/* From the tree's space to the solver's, at the start and the end of the substep. */
typedef struct {
    Basis start, end, from_start, from_end;
    bool is_near;
} LevelLane;

typedef struct {
    Solver *solver;
    const ColliderState *obstacle;
    const LevelTree *tree;
    LevelLane lanes[WIDE_LANES];
    int lane_count; /* those after these repeat the first */
} LevelPass;

static float lane_of(const Wide *wide_value, int lane)
{
    return ((const float *)wide_value)[lane];
}

static DVec3 lane_point(const WideVec *v, int lane)
{
    return (DVec3){lane_of(&v->x, lane), lane_of(&v->y, lane), lane_of(&v->z, lane)};
}

static void set_lane(const LevelPass *pass, Wide *wide_value, int lane, double value)
{
    ((float *)wide_value)[lane] = (float)value;
    for (int spare = pass->lane_count; lane == 0 && spare < WIDE_LANES; spare++)
        ((float *)wide_value)[spare] = (float)value;
}

static void set_lane_point(const LevelPass *pass, WideVec *v, int lane, DVec3 point)
{
    set_lane(pass, &v->x, lane, point.x);
    set_lane(pass, &v->y, lane, point.y);
    set_lane(pass, &v->z, lane, point.z);
}

static Basis lane_basis(const ColliderPose *pose, int lane)
{
    return (Basis){{lane_point(&pose->v[1], lane), lane_point(&pose->v[2], lane),
                    lane_point(&pose->v[3], lane)},
                   lane_point(&pose->v[0], lane)};
}

static WideVec wvec_min(WideVec a, WideVec b)
{
    return (WideVec){wide_min(a.x, b.x), wide_min(a.y, b.y), wide_min(a.z, b.z)};
}

static WideVec wvec_max(WideVec a, WideVec b)
{
    return (WideVec){wide_max(a.x, b.x), wide_max(a.y, b.y), wide_max(a.z, b.z)};
}

/* Returns whether the island is near the level in any lane. */
static bool find_near_lanes(LevelPass *pass)
{
    const Solver *solver = pass->solver;
    WideVec low = solver->particles->at, high = low;
    Wide radius = wide(LEVEL_MIN_RADIUS), size = wide(0);
    for (int i = 0; i < solver->body->particle_count; i++) {
        const ParticleState *p = &solver->particles[i];
        low = wvec_min(low, wvec_min(p->at, p->previous));
        high = wvec_max(high, wvec_max(p->at, p->previous));
        radius = wide_max(radius, material_of(solver, i)->radius);
        size = size + wvec_dot(p->at, p->at);
    }
    Wide reach = radius + solver->pin_speed + CONTACT_MARGIN;
    low = wvec_sub(low, (WideVec){reach, reach, reach});
    high = wvec_add(high, (WideVec){reach, reach, reach});
    bool any = false;
    for (int lane = 0; lane < pass->lane_count; lane++) {
        LevelLane *own = &pass->lanes[lane];
        own->start = lane_basis(&pass->obstacle->start, lane);
        own->end = lane_basis(&pass->obstacle->end, lane);
        own->from_start = basis_inverse(&own->start);
        own->from_end = basis_inverse(&own->end);
        LevelBox box = {lane_point(&low, lane), lane_point(&high, lane)};
        box = level_box_join(level_box_moved(&box, &own->from_start),
                             level_box_moved(&box, &own->from_end));
        own->is_near =
            lane_of(&size, lane) < MAX_FINITE_SQUARE && level_tree_touches(pass->tree, &box);
        any |= own->is_near;
    }
    return any;
}

/* The contacts of one particle and its bone, or of one link. */
typedef struct {
    Contact contacts[SLOTS];
    bool is_used[SLOTS];
    int a, b;
} ContactSlots;

static double radius_at(const Solver *solver, int particle, int lane)
{
    float radius = lane_of(&material_of(solver, particle)->radius, lane);
    return MAX(radius, LEVEL_MIN_RADIUS);
}

static DVec3 start_of(const LevelPass *pass, int particle, int lane)
{
    return basis_point(&pass->lanes[lane].from_start,
                       lane_point(&pass->solver->particles[particle].previous, lane));
}

static DVec3 end_of(const LevelPass *pass, int particle, int lane)
{
    return basis_point(&pass->lanes[lane].from_end,
                       lane_point(&pass->solver->particles[particle].at, lane));
}

static void fill_slot(const LevelPass *pass, ContactSlots *slots, int slot, int lane,
                      const LevelPlane *plane)
{
    const Solver *solver = pass->solver;
    const LevelLane *own = &pass->lanes[lane];
    int a = slot == BONE_SLOT ? slots->a : slots->b, b = slots->b;
    Contact *contact = &slots->contacts[slot];
    if (!slots->is_used[slot])
        *contact = (Contact){a, b, .part = wide(1), .offset = wide(NO_PLANE),
                             .friction = pass->obstacle->friction};
    slots->is_used[slot] = true;
    double part = a == b ? 1 : plane->part;
    double room = radius_at(solver, a, lane) * (1 - part) + radius_at(solver, b, lane) * part;
    DVec3 start = point_lerp(start_of(pass, a, lane), start_of(pass, b, lane), part);
    double depth = room - level_plane_height(plane, start);
    double excused = MAX(depth - ESCAPE_SPEED * solver->substeps->seconds, 0);
    DVec3 normal = basis_direction(&own->end, plane->normal);
    DVec3 core = basis_point(&own->end, plane->position);
    DVec3 slide = point_sub(core, basis_point(&own->start, plane->position));
    set_lane(pass, &contact->part, lane, part);
    set_lane(pass, &contact->offset, lane, point_dot(normal, core) + room - excused);
    set_lane_point(pass, &contact->normal, lane, normal);
    set_lane_point(pass, &contact->slide, lane,
                   point_sub(slide, lane_point(&solver->particles[b].slip, lane)));
}

static double reach_of(const LevelPass *pass, const ContactSlots *slots, int lane)
{
    const Solver *solver = pass->solver;
    return MAX(radius_at(solver, slots->a, lane), radius_at(solver, slots->b, lane)) +
           lane_of(&solver->pin_speed, lane) + CONTACT_MARGIN;
}

static BoneContact collide_bone(const LevelPass *pass, ContactSlots *slots, int lane,
                                LevelPlane *plane)
{
    DVec3 start = start_of(pass, slots->b, lane);
    double travel = point_length(point_sub(end_of(pass, slots->b, lane), start));
    BoneContact found = level_bone_plane(pass->tree, start_of(pass, slots->a, lane), start,
                                         reach_of(pass, slots, lane) + travel, plane);
    if (found == BONE_ON_EDGE)
        fill_slot(pass, slots, BONE_SLOT, lane, plane);
    return found;
}

static void collide_particle(const LevelPass *pass, ContactSlots *slots, int lane)
{
    LevelPlane *behind = pass->solver->behind + lane, planes[MAX_LEVEL_PLANES];
    const LevelPlane *above = &behind[slots->a * WIDE_LANES];
    DVec3 start = start_of(pass, slots->b, lane);
    bool is_through = false;
    if (above->part > 0) {
        planes[0] = *above;
        is_through = level_plane_height(above, start) <= 0;
    } else if (slots->a != slots->b) {
        is_through = collide_bone(pass, slots, lane, planes) == BONE_IS_THROUGH;
    }
    if (is_through)
        behind[slots->b * WIDE_LANES] = planes[0];
    int count = is_through ? 1
                           : level_path_planes(pass->tree, start, end_of(pass, slots->b, lane),
                                               reach_of(pass, slots, lane), planes);
    for (int i = 0; i < count; i++)
        fill_slot(pass, slots, i, lane, &planes[i]);
}

static void collide(const LevelPass *pass, int a, int b, bool is_link)
{
    ContactSlots slots;
    slots.a = a;
    slots.b = b;
    memset(slots.is_used, 0, sizeof slots.is_used);
    for (int lane = 0; lane < pass->lane_count; lane++) {
        LevelPlane plane;
        if (pass->lanes[lane].is_near && is_link)
            collide_bone(pass, &slots, lane, &plane);
        else if (pass->lanes[lane].is_near)
            collide_particle(pass, &slots, lane);
    }
    for (int slot = SLOTS - 1; slot >= 0; slot--) {
        if (slots.is_used[slot])
            pass->solver->contacts[pass->solver->contact_count++] = slots.contacts[slot];
    }
}

void collide_level(Solver *solver, const ColliderState *obstacle)
{
    const Body *body = solver->body;
    LevelPass pass;
    pass.solver = solver;
    pass.obstacle = obstacle;
    pass.tree = obstacle->tree;
    pass.lane_count = 1;
    while (pass.lane_count < WIDE_LANES && solver->actors[pass.lane_count] != solver->actors[0])
        pass.lane_count++;
    if (!pass.tree || !find_near_lanes(&pass))
        return;
    for (int i = 0; i < body->particle_count; i++) {
        int parent = body->particles[i].parent;
        for (int lane = 0; lane < pass.lane_count; lane++)
            solver->behind[i * WIDE_LANES + lane].part = 0;
        if (!body->particles[i].pinned)
            collide(&pass, parent < 0 ? i : parent, i, false);
    }
    for (const DistanceConstraint *link = body->links; link < body->links + body->link_count;
         link++) {
        if (link->collides)
            collide(&pass, link->a, link->b, true);
    }
}

/* One that has only now appeared, or has jumped, is not swept. */
void place_level(const Solver *solver, ColliderState *obstacle, Wide *state)
{
    const PlacedLevel *level = level_set_find(solver->substeps->levels, obstacle->collider->level);
    obstacle->tree = level ? level->tree : NULL;
    WideVec *after = obstacle->after.v, *stored = obstacle->stored.v;
    for (int i = 0; i < COLLIDER_VECTORS; i++) {
        DVec3 v = !level ? (DVec3){0} : i ? level->to_world.axes[i - 1] : level->to_world.origin;
        after[i] = wvec((float)v.x, (float)v.y, (float)v.z);
        stored[i] = wvec_at(state + 3 * i);
    }
    after[0] = wvec_sub(after[0], solver->origin);
    WideVec before = wvec_sub(after[0], solver->shift);
    Wide moved = wvec_length(wvec_sub(before, stored[0]));
    Wide kept = wvec_dot(after[1], stored[1]) + wvec_dot(after[2], stored[2]) +
                wvec_dot(after[3], stored[3]);
    kept = wide_if_less(moved, wide(solver->physics->teleport_distance), kept, wide(0));
    for (int i = 0; i < COLLIDER_VECTORS; i++) {
        /* The trace of a rotation by 60 degrees. */
        stored[i] = wvec_if_less(wide(2), kept, stored[i], i ? after[i] : before);
        wvec_put(state + 3 * i, after[i]);
    }
}
