/* Collisions. Once in a substep, each particle, bone and link near a collider gets a plane to stay
 * in front of, which moves with the collider; the relaxation passes then only push against planes.
 * The plane is that of the first contact, so nothing passes through, however fast. */
#include "physics/closest_point.h"

/* Things this near may be lying on the collider. */
static const float RESTING_GAP = 0.005f;
/* A pair that closes by this part of its two radii in a substep is swept. */
static const float FAST_PART = 0.5f;
enum { ADVANCES = 5 };

/* An obstacle's whole path in this substep. */
typedef struct {
    const ColliderState *obstacle;
    WideVec centre, step;
    Wide spin;             /* the most that rotation moves a part of it */
    Wide reach;            /* from the centre, or a capsule's axis, as it is halfway through */
    WideVec axis, to_part; /* a capsule's, and that over its length squared */
} ColliderPath;

static ColliderPath path_of(const Solver *solver, const ColliderState *obstacle)
{
    ColliderPath path = {obstacle, obstacle->end.v[0],
                         wvec_sub(obstacle->end.v[0], obstacle->start.v[0]), .spin = wide(0)};
    path.centre = wvec_add_scaled(path.centre, path.step, wide(-0.5f));
    if (obstacle->collider->shape == SHAPE_CAPSULE) {
        path.centre = wvec_add_scaled(path.centre, obstacle->end.v[1], wide(0.5f));
        path.axis = obstacle->end.v[1];
        path.to_part =
            wvec_scale(path.axis, 1.0f / wide_max(wvec_dot(path.axis, path.axis), wide(1e-18f)));
        path.spin = wvec_length(wvec_sub(obstacle->end.v[1], obstacle->start.v[1]));
    } else if (obstacle->collider->shape == SHAPE_BOX) {
        path.reach =
            wvec_length((WideVec){obstacle->half[0], obstacle->half[1], obstacle->half[2]});
        for (int i = 0; i < 3; i++)
            path.spin = path.spin +
                        obstacle->half[i] *
                            wvec_length(wvec_sub(obstacle->end.v[i + 1], obstacle->start.v[i + 1]));
    }
    path.reach = path.reach + obstacle->radius + 0.5f * wvec_length(path.step) + path.spin +
                 solver->pin_speed + CONTACT_MARGIN;
    return path;
}

/* Where a segment, or a particle with itself, may touch a collider. */
typedef struct {
    int a, b;
    const ClosestPoint *closest;
    Wide room; /* to keep from the core */
    Wide gap;  /* that is left of it at the start of the substep */
    Wide near; /* no plane is made where this is 0 */
} ContactCandidate;

/* `vectors` is the obstacle's, given apart so that it can be a constant. */
WIDE_INLINE void add_contact(Solver *solver, const ColliderState *obstacle, int vectors,
                             ContactCandidate touch)
{
    if (!wide_any_less(wide(0.5f), touch.near))
        return;
    const ClosestPoint *closest = touch.closest;
    WideVec core = core_point(&obstacle->end, vectors, closest);
    WideVec was = core_point(&obstacle->start, vectors, closest);
    Wide excused = wide_max(-touch.gap - ESCAPE_SPEED * solver->substeps->seconds, wide(0));
    Wide offset = wvec_dot(closest->normal, core) + touch.room - excused;
    Contact *contact = &solver->contacts[solver->contact_count++];
    contact->a = touch.a;
    contact->b = touch.b;
    contact->part = closest->part;
    contact->offset = wide_if_less(wide(0.5f), touch.near, offset, wide(NO_PLANE));
    contact->friction = obstacle->friction;
    contact->normal = closest->normal;
    contact->slide = wvec_sub(wvec_sub(core, was), solver->particles[touch.b].slip);
    contact->grip = wide(0);
    contact->resisted = wvec(0, 0, 0);
}

WIDE_INLINE ColliderPose place_at(const ColliderState *obstacle, Wide when)
{
    ColliderPose place = obstacle->start;
    for (int i = 0; i < obstacle->vectors; i++)
        place.v[i] = wvec_lerp(obstacle->start.v[i], obstacle->end.v[i], when);
    return place;
}

/* Conservative advancement: moves on in time by as much as cannot close the gap. It does nothing
 * where `travel` is 0. */
static void find_time_of_impact(const ColliderState *obstacle, const ParticleState *a,
                                const ParticleState *b, ClosestPoint *closest, Wide room,
                                Wide travel)
{
    Wide when = wide(0), pace = wide_if_less(wide(1e-9f), travel, 1.0f / travel, wide(0));
    for (int i = 0; i < ADVANCES; i++) {
        Wide gap = closest->distance - room;
        Wide later = wide_min(when + wide_if_less(0.02f * room, gap, gap * pace, wide(0)), wide(1));
        if (!wide_any_less(when, later))
            break;
        ColliderPose place = place_at(obstacle, later);
        WideVec start = wvec_lerp(a->previous, a->at, later),
                way = wvec_sub(wvec_lerp(b->previous, b->at, later), start);
        ClosestPoint next =
            closest_on_shape(obstacle->collider->shape, obstacle, &place, start, way, a == b);
        closest->part = wide_if_less(when, later, next.part, closest->part);
        for (int axis = 0; axis < obstacle->vectors - 1; axis++)
            closest->on[axis] = wide_if_less(when, later, next.on[axis], closest->on[axis]);
        closest->normal = wvec_if_less(when, later, next.normal, closest->normal);
        closest->distance = wide_if_less(when, later, next.distance, closest->distance);
        when = wide_if_less(when, later, later, when);
    }
}

WIDE_INLINE void trace_segment(const Solver *solver, int a, int b, bool is_bone, Segment *segment)
{
    const ParticleState *from = &solver->particles[a], *to = &solver->particles[b];
    WideVec by_a = wvec_sub(from->at, from->previous), by_b = wvec_sub(to->at, to->previous);
    WideVec turn = wvec_scale(wvec_sub(by_b, by_a), wide(0.5f));
    WideVec way = wvec_sub(to->previous, from->previous), step = wvec_add(by_a, turn);
    Wide spin = wvec_length(turn), radius = material_of(solver, a)->radius;
    Wide end_radius = material_of(solver, b)->radius;
    segment->centre = wvec_add_scaled(from->previous, wvec_add(way, step), wide(0.5f));
    segment->reach =
        0.5f * (wvec_length(way) + wvec_length(step)) + spin + wide_max(radius, end_radius);
    segment->start = from->previous;
    segment->way = way;
    segment->step = step;
    segment->spin = spin;
    segment->radius = radius;
    segment->taper = end_radius - radius;
    segment->a = a;
    segment->b = b;
    segment->is_bone = is_bone;
}

WIDE_INLINE Wide room_for(const ColliderState *obstacle, const Segment *segment, Wide part)
{
    return obstacle->radius + segment->radius + segment->taper * part;
}

/* A segment that lies flat on a collider and juts over its rim rests on the rim too. With a plane
 * only at the nearest point, which leaps from end to end, it would rock for ever. */
static void collide_rims(Solver *solver, const ColliderPath *path, const Segment *segment,
                         WideVec normal, Wide near)
{
    const ColliderState *obstacle = path->obstacle;
    Shape shape = obstacle->collider->shape;
    Wide parts[2];
    clip_segment(obstacle, &obstacle->start, segment->start, segment->way, normal, parts);
    for (int i = 0; i < 2; i++) {
        Wide juts = wide_if_less(wide_abs(parts[i] - 0.5f), wide(0.49f), near, wide(0));
        if (!wide_any_less(wide(0.5f), juts))
            continue;
        WideVec point = wvec_add_scaled(segment->start, segment->way, parts[i]);
        ClosestPoint closest =
            closest_on_shape(shape, obstacle, &obstacle->start, point, wvec(0, 0, 0), true);
        closest.part = parts[i];
        Wide room = room_for(obstacle, segment, closest.part), gap = closest.distance - room;
        add_contact(
            solver, obstacle, shape_vectors(shape),
            (ContactCandidate){segment->a, segment->b, &closest, room, gap,
                               wide_if_less(wide_abs(gap), wide(RESTING_GAP), juts, wide(0))});
    }
}

/* Returns 1 where the segment's end may need a plane of its own. */
WIDE_INLINE Wide touch(Solver *solver, const ColliderPath *path, Shape shape,
                       const Segment *segment, bool is_end, Wide near)
{
    const ColliderState *obstacle = path->obstacle;
    bool is_point = is_end || segment->a == segment->b;
    ClosestPoint closest =
        closest_on_shape(shape, obstacle, &obstacle->start, segment->start, segment->way, is_point);
    Wide travel = wvec_length(wvec_sub(segment->step, path->step)) + segment->spin + path->spin;
    Wide room = room_for(obstacle, segment, closest.part), gap = closest.distance - room;
    near = wide_if_less(gap, travel + solver->pin_speed + CONTACT_MARGIN, near, wide(0));
    if (!wide_any_less(wide(0.5f), near))
        return near;
    if (shape != SHAPE_BOX)
        break_tie(&closest, segment->way);
    Wide resting = wide_if_less(gap, wide(RESTING_GAP), near, wide(0));
    if (shape != SHAPE_SPHERE && !is_point && wide_any_less(wide(0.5f), resting))
        collide_rims(solver, path, segment, closest.normal, resting);
    /* A pair that moves little for its size is served by the plane at the start. */
    Wide fast = wide_if_less(FAST_PART * room, travel, travel * near, wide(0));
    if (wide_any_less(wide(0), fast)) {
        ClosestPoint swept = closest;
        find_time_of_impact(obstacle, &solver->particles[segment->a],
                            &solver->particles[segment->b], &swept, room, fast);
        closest = swept;
    }
    /* The start of a segment has a plane of its own. */
    add_contact(solver, obstacle, shape_vectors(shape),
                (ContactCandidate){segment->a, segment->b, &closest, room, gap,
                                   wide_if_less(wide(0.01f), closest.part, near, wide(0))});
    near = wide_if_less(closest.part, wide(1), near, wide(0));
    return shape == SHAPE_SPHERE ? wide_if_less(gap, wide(RESTING_GAP), near, wide(0)) : near;
}

/* A short bone that lies on a large sphere would still rock between its ends, by the sagitta of
 * length^2 / (8 room). So they are held a little higher than that, where it is too little to see.
 */
WIDE_INLINE Wide lift_of(const Segment *segment, WideVec normal, Wide room)
{
    Wide rise = wvec_dot(normal, segment->way);
    Wide flat = wide_max(wvec_dot(segment->way, segment->way) - 4.0f * rise * rise, wide(0));
    return wide_min(flat / (5.0f * room + 1e-9f), wide(0.001f));
}

/* A bone that rests on a sphere by one plane would rock about it, so its end is held up too. */
WIDE_INLINE void prop_end(Solver *solver, const ColliderPath *path, const Segment *segment,
                          Wide near)
{
    const ColliderState *sphere = path->obstacle;
    ClosestPoint closest =
        closest_on_shape(SHAPE_SPHERE, sphere, &sphere->start,
                         solver->particles[segment->b].previous, wvec(0, 0, 0), true);
    Wide room = room_for(sphere, segment, closest.part);
    room = room + lift_of(segment, closest.normal, room);
    Wide gap = closest.distance - room;
    add_contact(solver, sphere, shape_vectors(SHAPE_SPHERE),
                (ContactCandidate){segment->a, segment->b, &closest, room, gap,
                                   wide_if_less(gap, wide(RESTING_GAP), near, wide(0))});
}

/* 1 where the segment's bounding sphere meets the path's bounds. */
WIDE_INLINE Wide may_collide(const Segment *segment, const ColliderPath *path, Shape shape)
{
    WideVec apart = wvec_sub(segment->centre, path->centre);
    if (shape == SHAPE_CAPSULE) {
        Wide along = wide_clamp(wvec_dot(apart, path->to_part), -0.5f, 0.5f);
        apart = wvec_sub(apart, wvec_scale(path->axis, along));
    }
    Wide reach = segment->reach + path->reach;
    return wide_if_less(wvec_dot(apart, apart), reach * reach, wide(1), wide(0));
}

/* The ends come after all the bones, so that no contact has to wait for the one just before it. */
static void collide_sphere(Solver *solver, const ColliderPath *path, int segment_count)
{
    int first_end, *last_end = &first_end;
    for (int i = 0; i < segment_count; i++) {
        Segment *segment = &solver->segments[i];
        Wide near = may_collide(segment, path, SHAPE_SPHERE);
        if (!wide_any_less(wide(0.5f), near))
            continue;
        near = touch(solver, path, SHAPE_SPHERE, segment, false, near);
        segment->end_is_near = near;
        *last_end = i;
        last_end =
            segment->is_bone && wide_any_less(wide(0.5f), near) ? &segment->next_end : last_end;
    }
    *last_end = -1;
    for (int i = first_end; i >= 0; i = solver->segments[i].next_end)
        prop_end(solver, path, &solver->segments[i], solver->segments[i].end_is_near);
}

/* A plane elsewhere along a bone may not keep its end out. Here that follows the bone at once,
 * which lets a chain settle sooner on an edge. */
WIDE_INLINE void collide_capsule_or_box(Solver *solver, const ColliderPath *path, Shape shape,
                                        int segment_count)
{
    for (int i = 0; i < segment_count; i++) {
        const Segment *segment = &solver->segments[i];
        Wide near = may_collide(segment, path, shape);
        if (!wide_any_less(wide(0.5f), near))
            continue;
        near = touch(solver, path, shape, segment, false, near);
        if (!segment->is_bone || !wide_any_less(wide(0.5f), near))
            continue;
        Segment end;
        trace_segment(solver, segment->b, segment->b, false, &end);
        touch(solver, path, shape, &end, true, near);
    }
}

/* Returns how many there are. */
static int trace_segments(const Solver *solver)
{
    const Body *body = solver->body;
    Segment *segment = solver->segments;
    for (int i = 0; i < body->particle_count; i++) {
        int parent = body->particles[i].parent;
        if (!body->particles[i].pinned)
            trace_segment(solver, parent < 0 ? i : parent, i, parent >= 0, segment++);
    }
    for (const DistanceConstraint *link = body->links; link < body->links + body->link_count;
         link++) {
        if (link->collides)
            trace_segment(solver, link->a, link->b, false, segment++);
    }
    return (int)(segment - solver->segments);
}

/* Keeps a particle `room` in front of the plane through the end of `closest`'s core. */
WIDE_INLINE void add_wall(Solver *solver, const ColliderState *obstacle, int index,
                          const ClosestPoint *closest, Wide room)
{
    const ParticleState *p = &solver->particles[index];
    WideVec start = core_point(&obstacle->start, obstacle->vectors, closest),
            end = core_point(&obstacle->end, obstacle->vectors, closest);
    Wide gap = wvec_dot(closest->normal, wvec_sub(p->at, end)) - room;
    Wide reach = wvec_length(wvec_sub(p->at, p->previous)) + solver->pin_speed + CONTACT_MARGIN;
    add_contact(solver, obstacle, obstacle->vectors,
                (ContactCandidate){index, index, closest, room,
                                   wvec_dot(closest->normal, wvec_sub(p->previous, start)) - room,
                                   wide_if_less(gap, reach, wide(1), wide(0))});
}

/* Planes and containers leave a convex space, so a bone is inside it if its ends are. */
static void collide_walls(Solver *solver, const ColliderState *obstacle, int index)
{
    const ParticleState *p = &solver->particles[index];
    const ColliderPose *place = &obstacle->end;
    Wide radius = material_of(solver, index)->radius;
    if (obstacle->collider->shape == SHAPE_PLANE) {
        add_wall(solver, obstacle, index, &(ClosestPoint){wide(1), .normal = place->v[1]}, radius);
    } else if (obstacle->collider->shape == SHAPE_BOX) {
        WideVec local = along_axes(place, wvec_sub(p->at, place->v[0]));
        const Wide sides[] = {local.x, local.y, local.z};
        for (int axis = 0; axis < 3; axis++) {
            ClosestPoint face = {
                wide(1), .on = {local.x, local.y, local.z},
                .normal = wvec_scale(place->v[axis + 1], wide_flip(wide(-1), sides[axis]))};
            face.on[axis] = wide_flip(obstacle->half[axis], sides[axis]);
            add_wall(solver, obstacle, index, &face, wide_min(radius, obstacle->half[axis]));
        }
    } else {
        ClosestPoint closest = closest_on_shape(obstacle->collider->shape, obstacle, place, p->at,
                                                wvec(0, 0, 0), true);
        closest.normal = wvec_scale(closest.normal, wide(-1));
        add_wall(solver, obstacle, index, &closest, wide_min(radius - obstacle->radius, wide(0)));
    }
}

void find_contacts(Solver *solver)
{
    const Body *body = solver->body;
    int segment_count = -1;
    solver->contact_count = 0;
    for (int index = 0; index < body->collider_count; index++) {
        const ColliderState *obstacle = &solver->obstacles[body->colliders[index]];
        if (obstacle->collider->shape == SHAPE_LEVEL) {
            collide_level(solver, obstacle);
            continue;
        }
        if (obstacle->collider->inside || obstacle->collider->shape == SHAPE_PLANE) {
            for (int i = 0; i < body->particle_count; i++) {
                if (!body->particles[i].pinned)
                    collide_walls(solver, obstacle, i);
            }
            continue;
        }
        segment_count = segment_count < 0 ? trace_segments(solver) : segment_count;
        ColliderPath path = path_of(solver, obstacle);
        if (obstacle->collider->shape == SHAPE_SPHERE)
            collide_sphere(solver, &path, segment_count);
        else if (obstacle->collider->shape == SHAPE_CAPSULE)
            collide_capsule_or_box(solver, &path, SHAPE_CAPSULE, segment_count);
        else
            collide_capsule_or_box(solver, &path, SHAPE_BOX, segment_count);
    }
}
