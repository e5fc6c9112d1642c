/* The lengths of the bones.
 *
 * With two-way coupling all of a tree's bones are solved at once, in one pass up and one down, so a
 * long rope needs no more iterations than a short one. What is left after the last pass is taken
 * out by moving each child toward its parent, which is all that one-way coupling does. */
#include "physics/solver.h"

/* A pull that moves a particle by more of its bone than this overshoots, and sets up a zigzag. */
static const float STRONGEST_PULL = 0.4f;
static const float STANDARD_GRAVITY = 9.81f;

/* Compliance: how far a bone stretches for each unit of impulse. */
WIDE_INLINE Wide compliance_of(const Solver *solver, int index)
{
    float seconds = solver->substeps->seconds;
    Wide stretch = solver_setting(solver, SETTING_STRETCH, solver->body->particles[index].along);
    return wide_max(stretch, wide(0)) * solver->particles[index].length *
           (1 / (STANDARD_GRAVITY * seconds * seconds));
}

WIDE_INLINE Wide inv_mass_of(const Solver *solver, int index)
{
    Wide inv_mass = solver->particles[index].inv_mass;
    if (!solver->body->has_pin || !solver->body->particles[index].is_tip)
        return inv_mass;
    return wide_if_less(solver->at_root[SETTING_PIN_WEIGHT], wide(1), inv_mass, wide(0));
}

/* The first pass pulls along the bone as it lay a substep ago. Pulling along the new direction
 * would take energy out of every swing, as if there were more damping than the script asks for. */
WIDE_INLINE void measure_bone(const ParticleState *p, const ParticleState *parent, bool first,
                              BoneScratch *sweep)
{
    WideVec bone = wvec_sub(p->at, parent->at);
    if (!first) {
        Wide distance = wide_max(wvec_length(bone), wide(1e-9f));
        sweep->direction = wvec_scale(bone, 1.0f / distance);
        sweep->error = distance - p->stretched;
        return;
    }
    sweep->direction = wvec_normalize(wvec_sub(p->previous, parent->previous));
    Wide along = wvec_dot(bone, sweep->direction), aside = wvec_dot(bone, bone) - along * along;
    /* A bone that has rotated far is not well described by where it lay. */
    Wide square = p->stretched * p->stretched;
    Wide wanted = wide_sqrt(wide_max(square - aside, wide(0)));
    Wide turned = wide_if_less(along, wide(0), square, aside);
    sweep->error = along - wanted;
    if (!wide_any_less(0.25f * square, turned))
        return;
    sweep->error =
        wide_if_less(0.25f * square, turned, wvec_length(bone) - p->stretched, sweep->error);
    sweep->direction = wvec_if_less(0.25f * square, turned, wvec_normalize(bone), sweep->direction);
}

WIDE_INLINE WideVec yield_to(const BoneScratch *s, WideVec force)
{
    return (WideVec){s->xx * force.x + s->xy * force.y + s->xz * force.z,
                     s->xy * force.x + s->yy * force.y + s->yz * force.z,
                     s->xz * force.x + s->yz * force.y + s->zz * force.z};
}

/* Folds a bone, with all that hangs from it, into its parent. */
WIDE_INLINE void hang_on(BoneScratch *parent, BoneScratch *child, Wide give)
{
    WideVec n = child->direction, u = yield_to(parent, n);
    child->yield = yield_to(child, n);
    child->compliance = wide_max(wvec_dot(n, child->yield), wide(0)) + give;
    child->error = child->error + wvec_dot(n, child->move);
    WideVec gain = wvec_scale(u, 1.0f / (child->compliance + wide_max(wvec_dot(n, u), wide(0))));
    parent->move = wvec_add_scaled(parent->move, gain, child->error - wvec_dot(n, parent->move));
    parent->xx = parent->xx - gain.x * u.x;
    parent->xy = parent->xy - gain.x * u.y;
    parent->xz = parent->xz - gain.x * u.z;
    parent->yy = parent->yy - gain.y * u.y;
    parent->yz = parent->yz - gain.y * u.z;
    parent->zz = parent->zz - gain.z * u.z;
}

/* The trace of give keeps a rope that is taut between two pins solvable. */
WIDE_INLINE Wide give_of(const Solver *solver, int index, bool stretches)
{
    Wide give = solver->particles[index].inv_mass * 1e-4f;
    return stretches ? give + compliance_of(solver, index) : give;
}

WIDE_INLINE void pull_bone(const Solver *solver, int index, Wide impulse, bool stretches)
{
    ParticleState *p = &solver->particles[index];
    ParticleState *parent = &solver->particles[solver->body->particles[index].parent];
    WideVec direction = solver->sweep[index].direction;
    if (stretches)
        p->stretched =
            wide_max(p->length + impulse * compliance_of(solver, index), 0.1f * p->length);
    Wide most = STRONGEST_PULL * p->stretched / wide_max(p->inv_mass, parent->inv_mass);
    impulse = wide_min(wide_max(impulse, -most), most);
    p->at = wvec_add_scaled(p->at, direction, -impulse * inv_mass_of(solver, index));
    parent->at = wvec_add_scaled(parent->at, direction, impulse * parent->inv_mass);
}

/* Without branches a bone meets only the one above and the one below, so the system is tridiagonal.
 * On the way up each bone finds its impulse as `impulse` plus `error` times that of the bone above.
 */
WIDE_INLINE void solve_strands(const Solver *solver, bool first, bool stretches)
{
    const Body *body = solver->body;
    for (int i = body->particle_count - 1; i >= 0; i--) {
        const Particle *particle = &body->particles[i];
        BoneScratch *sweep = &solver->sweep[i];
        if (particle->parent < 0) {
            sweep->impulse = wide(0);
            continue;
        }
        const ParticleState *parent = &solver->particles[particle->parent];
        BoneScratch bone;
        measure_bone(&solver->particles[i], parent, first, &bone);
        Wide yield = inv_mass_of(solver, i);
        if (particle->child >= 0) {
            BoneScratch *child = &solver->sweep[particle->child];
            Wide coupling = yield * wvec_dot(bone.direction, child->direction);
            child->error = coupling * child->compliance;
            yield = wide_max(yield - coupling * child->error, wide(0));
            bone.error = bone.error + coupling * child->impulse;
        }
        Wide compliance = 1.0f / (yield + parent->inv_mass + give_of(solver, i, stretches));
        sweep->direction = bone.direction;
        sweep->compliance = compliance;
        sweep->impulse = bone.error * compliance;
        sweep->error = wide(0);
    }
    for (int i = 0; i < body->particle_count; i++) {
        int above = body->particles[i].parent;
        if (above < 0)
            continue;
        BoneScratch *sweep = &solver->sweep[i];
        sweep->impulse = sweep->impulse + sweep->error * solver->sweep[above].impulse;
        pull_bone(solver, i, sweep->impulse, stretches);
    }
}

static void solve_trees(const Solver *solver, bool first, bool stretches)
{
    const Body *body = solver->body;
    const Wide zero = wide(0);
    for (int i = 0; i < body->particle_count; i++) {
        BoneScratch *sweep = &solver->sweep[i];
        sweep->move = wvec(0, 0, 0);
        sweep->xx = sweep->yy = sweep->zz = inv_mass_of(solver, i);
        sweep->xy = sweep->xz = sweep->yz = zero;
        if (body->particles[i].parent >= 0)
            measure_bone(&solver->particles[i], &solver->particles[body->particles[i].parent],
                         first, sweep);
    }
    for (int i = body->particle_count - 1; i >= 0; i--) {
        if (body->particles[i].parent >= 0)
            hang_on(&solver->sweep[body->particles[i].parent], &solver->sweep[i],
                    give_of(solver, i, stretches));
    }
    for (int i = 0; i < body->particle_count; i++) {
        int above = body->particles[i].parent;
        if (above < 0)
            continue;
        BoneScratch *sweep = &solver->sweep[i];
        Wide impulse = (sweep->error - wvec_dot(sweep->direction, solver->sweep[above].move)) /
                       sweep->compliance;
        sweep->move = wvec_add_scaled(sweep->move, sweep->yield, -impulse);
        pull_bone(solver, i, impulse, stretches);
    }
}

static void stretch_one_way(const Solver *solver)
{
    for (int i = 0; i < solver->body->particle_count; i++) {
        int parent = solver->body->particles[i].parent;
        ParticleState *p = &solver->particles[i];
        if (parent < 0)
            continue;
        Wide give = compliance_of(solver, i),
             distance = wvec_length(wvec_sub(p->at, solver->particles[parent].at));
        p->stretched = p->length + (distance - p->length) * give / (give + p->inv_mass);
    }
}

void keep_lengths(const Solver *solver, bool first)
{
    /* An elastic bone finds its length in the first pass, and then holds it as a rigid one does. */
    bool stretches = first && !solver_lacks(solver, SETTING_STRETCH);
    if (solver->body->two_way && solver->body->is_branched)
        solve_trees(solver, first, stretches);
    else if (solver->body->two_way)
        solve_strands(solver, first, stretches);
    else if (stretches)
        stretch_one_way(solver);
}

void finish_lengths(const Solver *solver, bool with_limits)
{
    for (int i = 0; i < solver->body->particle_count; i++) {
        int above = solver->body->particles[i].parent;
        if (above < 0)
            continue;
        ParticleState *p = &solver->particles[i];
        const ParticleState *parent = &solver->particles[above];
        WideVec bone = wvec_sub(p->at, parent->at);
        /* Two particles on one spot have no direction of their own. */
        if (wide_any_less(wvec_dot(bone, bone), wide(1e-18f)))
            bone =
                wvec_if_less(wvec_dot(bone, bone), wide(1e-18f),
                             wvec_sub(animated_now(solver, p), animated_now(solver, parent)), bone);
        bone = wvec_normalize(bone);
        p->at = wvec_add_scaled(parent->at, with_limits ? limit_bone(solver, i, bone) : bone,
                                p->stretched);
    }
}
