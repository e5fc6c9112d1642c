/* Keeps particles in front of their contacts' planes, with Coulomb friction. */
#include "physics/solver.h"

/* Metres. A contact that is always deep has much grip, and taking back that much would shake it. */
static const float MAX_SLIP = 2e-4f;

/* Along the surface, from where friction is to hold the contact's point. */
WIDE_INLINE WideVec slip_of(const Solver *solver, const Contact *contact, WideVec point)
{
    WideVec start = wvec_lerp(solver->particles[contact->a].previous,
                              solver->particles[contact->b].previous, contact->part);
    return wvec_without(wvec_sub(wvec_sub(point, start), contact->slide), contact->normal);
}

WIDE_INLINE WideVec at_most(WideVec v, Wide length)
{
    return wvec_scale(v, wide_min(length / wide_max(wvec_length(v), wide(1e-12f)), wide(1)));
}

void keep_contacts(const Solver *solver)
{
    for (Contact *contact = solver->contacts; contact < solver->contacts + solver->contact_count;
         contact++) {
        ParticleState *a = &solver->particles[contact->a], *b = &solver->particles[contact->b];
        WideVec point = contact_point(solver, contact);
        Wide depth = contact->offset - wvec_dot(contact->normal, point);
        if (!wide_any_less(wide(0), depth))
            continue;
        /* Only the sum over the passes is limited, so slip to and fro uses up no grip. */
        contact->grip = contact->grip + contact->friction * wide_max(depth, wide(0));
        WideVec was = contact->resisted;
        WideVec resisted = at_most(wvec_sub(was, slip_of(solver, contact, point)), contact->grip);
        contact->resisted = wvec_if_less(wide(0), depth, resisted, was);
        WideVec push = wvec_add_scaled(wvec_sub(resisted, was), contact->normal, depth);

        Wide for_a = (1.0f - contact->part) * solver_inv_mass(solver, contact->a, contact->b);
        Wide for_b = contact->part * solver_inv_mass(solver, contact->b, contact->a);
        /* A touch beside a pinned end would lever the other end away without bound. */
        Wide total = wide_max((1.0f - contact->part) * for_a + contact->part * for_b,
                              0.1f * (a->inv_mass + b->inv_mass));
        a->at = wvec_if_less(wide(0), depth, wvec_add_scaled(a->at, push, for_a / total), a->at);
        b->at = wvec_if_less(wide(0), depth, wvec_add_scaled(b->at, push, for_b / total), b->at);
    }
}

void remember_slip(const Solver *solver)
{
    for (ParticleState *p = solver->particles; p < solver->particles + solver->body->particle_count;
         p++) {
        p->slip = wvec(0, 0, 0);
        p->grip = wide(0);
    }
    for (const Contact *contact = solver->contacts;
         contact < solver->contacts + solver->contact_count; contact++) {
        ParticleState *p = &solver->particles[contact->b];
        if (!wide_any_less(p->grip, contact->grip))
            continue;
        WideVec slip = slip_of(solver, contact, contact_point(solver, contact));
        p->slip = wvec_if_less(p->grip, contact->grip,
                               at_most(slip, wide_min(contact->grip, wide(MAX_SLIP))), p->slip);
        p->grip = wide_max(p->grip, contact->grip);
    }
}
