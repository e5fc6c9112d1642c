/* The springs that draw each bone toward its animated direction, from wherever its parent is.
 *
 * Each is as strong as the load on it calls for, so a whole chain swings at the body's `stiffness`
 * as a single bone does. That makes the upper ones too stiff for Verlet, so they are solved
 * implicitly (Newmark's method), which on a tree takes one pass up and one down. */
#include "math/exact.h"
#include "physics/solver.h"

/* A contact that has to push back by more of a bone than this overshoots, and sets up a shiver. */
static const float HARDEST_PRESS = 0.2f;

/* (2 tan(angle / 2))^2: a spring of this strength per unit of mass turns by `angle` in a substep.
 */
WIDE_INLINE Wide spring_strength(Wide hertz, float seconds)
{
    Wide angle = wide_clamp(hertz * (float)(2 * PI * seconds), 0, 2.5f), square = angle * angle;
    Wide twice_tangent = angle * (60.0f - square) / (60.0f - 6.0f * square);
    return twice_tangent * twice_tangent;
}

/* A little of the new velocity goes into the force. That damps the fast waves between a chain's
 * bones, and hardly touches its swing; a single bone has no such waves. */
static float smoothing(const Body *body)
{
    return body->depth > 1 ? 0.25f - 0.25f / (float)body->depth : 0;
}

static float share_of_new(const Body *body)
{
    return (1 + smoothing(body)) * (1 + smoothing(body)) / 4;
}

Wide spring_at(const Solver *solver, float along)
{
    return spring_strength(solver_setting(solver, SETTING_STIFFNESS, along),
                           solver->substeps->seconds) *
           share_of_new(solver->body);
}

/* With z as a particle's offset from its animated place, the springs give z = (load + spring *
 * z of its parent) / divisor, and hand `passed` of each particle's load up to its parent. */
void prepare_shape(const Solver *solver)
{
    const Body *body = solver->body;
    if (solver_lacks(solver, SETTING_STIFFNESS))
        return;
    for (int i = 0; i < body->particle_count; i++) {
        ParticleState *p = &solver->particles[i];
        p->divisor = mass_of(solver, i);
        solver->sweep[i].impulse = p->divisor * p->reach;
    }
    for (int i = body->particle_count - 1; i >= 0; i--) {
        int parent = body->particles[i].parent;
        ParticleState *p = &solver->particles[i];
        if (parent < 0)
            continue;
        Wide load = body->two_way ? solver->sweep[i].impulse / wide_max(p->length, wide(1e-5f))
                                  : p->divisor;
        p->spring = material_of(solver, i)->spring * load;
        p->passed = body->two_way ? p->spring / (p->divisor + p->spring) : wide(0);
        solver->particles[parent].divisor =
            solver->particles[parent].divisor + p->passed * p->divisor;
        solver->sweep[parent].impulse = solver->sweep[parent].impulse + solver->sweep[i].impulse;
        p->divisor = p->divisor + p->spring;
    }
}

void keep_shape(const Solver *solver, float part, float span)
{
    const Body *body = solver->body;
    if (solver_lacks(solver, SETTING_STIFFNESS))
        return;
    float lead = smoothing(body), of_new = share_of_new(body), of_oldest = of_new - lead;
    Wide when = wide(part - (1 - lead) * span);
    for (int i = 0; i < body->particle_count; i++) {
        const ParticleState *p = &solver->particles[i];
        WideVec offset = wvec_sub(p->previous, wvec_lerp(p->from, p->to, when));
        offset = wvec_add_scaled(offset, wvec_sub(p->at, p->previous), wide(of_new));
        offset = wvec_add_scaled(offset, wvec_sub(p->older, p->previous), wide(of_oldest));
        solver->sweep[i].direction = offset;
        solver->sweep[i].move = wvec_scale(offset, mass_of(solver, i));
    }
    for (int i = body->particle_count - 1; i >= 0; i--) {
        int parent = body->particles[i].parent;
        if (parent >= 0)
            solver->sweep[parent].move = wvec_add_scaled(
                solver->sweep[parent].move, solver->sweep[i].move, solver->particles[i].passed);
    }
    for (int i = 0; i < body->particle_count; i++) {
        const Particle *particle = &body->particles[i];
        ParticleState *p = &solver->particles[i];
        BoneScratch *sweep = &solver->sweep[i];
        if (particle->pinned) {
            sweep->move = sweep->direction;
            continue;
        }
        if (particle->parent >= 0)
            sweep->move =
                wvec_add_scaled(sweep->move, solver->sweep[particle->parent].move, p->spring);
        sweep->move = wvec_scale(sweep->move, 1.0f / p->divisor);
        p->sprung = wvec_scale(wvec_sub(sweep->move, sweep->direction), wide(1 / of_new));
        p->at = wvec_add(p->at, p->sprung);
    }
}

/* Weakens the springs of each tree that they press too hard against a collider. */
void ease_shape(const Solver *solver)
{
    const Body *body = solver->body;
    bool any = false;
    for (const Contact *contact = solver->contacts;
         contact < solver->contacts + solver->contact_count; contact++) {
        Wide depth = contact->offset - wvec_dot(contact->normal, contact_point(solver, contact));
        Wide most = HARDEST_PRESS * solver->particles[contact->b].length;
        if (!wide_any_less(most, depth) || body->particles[contact->b].pinned)
            continue;
        for (int i = 0; !any && i < body->particle_count; i++)
            solver->sweep[i].error = wide(0);
        any = true;
        Wide *excess = &solver->sweep[body->particles[contact->b].root].error;
        *excess = wide_if_less(most, depth, wide_max(*excess, 1.0f - most / depth), *excess);
    }
    for (int i = 0; any && i < body->particle_count; i++) {
        ParticleState *p = &solver->particles[i];
        Wide excess = solver->sweep[body->particles[i].root].error;
        if (!body->particles[i].pinned)
            p->at =
                wvec_if_less(wide(0), excess, wvec_add_scaled(p->at, p->sprung, -excess), p->at);
    }
}
