#include "mover/move.h"

#include "base/memory.h"
#include "mover/escape.h"
#include "mover/flat.h"
#include "mover/substep.h"

/* What is left of a move after these is dropped. Empty space takes none of them. */
enum { MAX_SUBSTEPS = 4096, MIN_SKIPPED = 16 };

/* A substep that finds no free place is tried again, each time at half its length. */
enum { MAX_ATTEMPTS = 3 };

static const double PROBE_DEPTH = 0.01;

static bool try_across(Capsule *capsule, const Vicinity *near, DVec3 step)
{
    Footing footing = capsule->footing;
    if (footing.kind == FOOTING_NONE)
        return substep_slide(capsule, near, step, false);
    DVec3 from = capsule->position;
    bool walked = substep_walk(capsule, near, step);
    if (footing.kind == FOOTING_GROUND || capsule->footing.kind == FOOTING_GROUND)
        return walked;
    /* Along a crease, or up its side to the next fall. */
    capsule->position = from;
    capsule->footing = (Footing){.level = -1};
    return substep_slide(capsule, near, step, true);
}

static bool attempt(Capsule *capsule, const Vicinity *near, DVec3 step, bool slides)
{
    for (int i = 0; i < MAX_ATTEMPTS; i++, step = point_scale(step, 0.5)) {
        if (slides ? substep_slide(capsule, near, step, true) : try_across(capsule, near, step))
            return true;
    }
    return false;
}

/* Returns false if it is stuck where it started. */
static bool move_once(Capsule *capsule, const Vicinity *near, DVec3 step)
{
    DVec3 from = capsule->position;
    bool was_wedged = capsule->footing.kind == FOOTING_WEDGED;
    if (!attempt(capsule, near, (DVec3){step.x, 0, step.z}, false)) {
        Overlap overlap;
        if (vicinity_deepest(near, from, &overlap))
            return false;
        attempt(capsule, near, (DVec3){0}, false);
    }
    double y = capsule->position.y,
           rise = step.y - (capsule->footing.kind ? MAX(y - from.y, 0) : 0);
    if (step.y > 0 && rise > (capsule->footing.kind ? CONTACT_TOLERANCE : 0)) {
        capsule->footing = (Footing){.level = -1};
        attempt(capsule, near, (DVec3){0, rise, 0}, true);
        capsule->hit_ceiling |= capsule->position.y - y < rise / 2;
    } else if (!capsule->footing.kind && (step.y < 0 || was_wedged)) {
        substep_fall(capsule, near, MAX(-step.y, was_wedged ? 10 * GROUND_TOLERANCE : 0));
    }
    return true;
}

/* Returns whether it went anywhere. */
static bool take_substep(Capsule *capsule, DVec3 step, bool slides)
{
    const CapsuleShape *shape = capsule->shape;
    /* Its level part and its vertical part may each be turned wholly aside. */
    double across = sqrt(step.x * step.x + step.z * step.z);
    double reach = MAX_STRETCH * (across + fabs(step.y)) + PROBE_DEPTH;
    DVec3 from = capsule->position;
    for (bool is_first = true;; is_first = false) {
        ArenaMark mark = arena_mark(capsule->scratch);
        Vicinity near;
        Overlap overlap;
        vicinity_gather(&near, capsule, reach, shape->step + reach * (1 + shape->max_rise));
        bool is_free = slides ? attempt(capsule, &near, step, true) ||
                                    !vicinity_deepest(&near, capsule->position, &overlap)
                              : move_once(capsule, &near, step);
        arena_rewind(capsule->scratch, mark);
        if (is_free || !is_first)
            break;
        capsule_make_way(capsule);
    }
    DVec3 moved = point_sub(capsule->position, from);
    return point_dot(moved, moved) > 1e-12 * point_dot(step, step);
}

/* Flies over the part of a step that meets nothing, and gives the rest. */
static DVec3 skip_empty_space(Capsule *capsule, DVec3 step, double length)
{
    LevelCapsule shape = capsule_at(capsule->shape, capsule->position);
    DVec3 direction = point_scale(step, 1 / length);
    LevelHit hit;
    if (level_nearest(capsule->levels, &shape, -CONTACT_TOLERANCE, &hit))
        return step;
    double clear = level_sweep(capsule->levels, &shape, direction, length, &hit)
                       ? MAX(hit.distance - shape.radius, 0)
                       : length;
    capsule->position = point_add_scaled(capsule->position, direction, clear);
    return point_scale(direction, length - clear);
}

static void take_step(Capsule *capsule, DVec3 step, bool slides)
{
    double longest = capsule->shape->radius / 2;
    bool may_skip = !capsule->find_neighbours;
    for (int i = 0; i < MAX_SUBSTEPS; i++) {
        double length = point_length(step);
        if (may_skip && length > MIN_SKIPPED * longest && (slides || !capsule->footing.kind)) {
            step = skip_empty_space(capsule, step, length);
            length = point_length(step);
        }
        /* The ground takes up a fall, so that needs no substeps of its own. */
        bool is_held = !slides && capsule->footing.kind && step.y < 0;
        length = is_held ? sqrt(step.x * step.x + step.z * step.z) : length;
        double parts = length > longest ? ceil(length / longest) : 1;
        DVec3 part = point_scale(step, 1 / parts);
        step = point_sub(step, part);
        part.y = MAX(part.y, -longest);
        bool is_flat = !slides && capsule->footing.kind == FOOTING_GROUND && part.y <= 0 &&
                       capsule->footing.height < CONTACT_TOLERANCE &&
                       substep_walk_flat(capsule, part);
        if (!(is_flat || take_substep(capsule, part, slides)) || parts == 1)
            return;
    }
}

void capsule_move(Capsule *capsule, DVec3 step)
{
    take_step(capsule, step, false);
}

void capsule_slide(Capsule *capsule, DVec3 step)
{
    take_step(capsule, step, true);
}

bool capsule_probe(Capsule *capsule)
{
    const CapsuleShape *shape = capsule->shape;
    ArenaMark mark = arena_mark(capsule->scratch);
    Vicinity near;
    vicinity_gather(&near, capsule, 0, shape->step + PROBE_DEPTH);
    GroundRange range = {PROBE_DEPTH, capsule->position.y, shape->step, PROBE_DEPTH};
    Rest ground;
    bool stands = vicinity_find_ground(&near, capsule->position, &range, &ground);
    capsule->footing = stands ? rest_footing(&ground, shape, ground.y) : (Footing){.level = -1};
    arena_rewind(capsule->scratch, mark);
    return stands;
}
