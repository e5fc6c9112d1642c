/* What wakes a sleeping body. */
#pragma once
#include "physics/solver.h"

typedef struct {
    Wide sum;
    float weight;
} WakeHash;

WIDE_INLINE void sign(WakeHash *signature, Wide value)
{
    signature->sum = signature->sum + value * signature->weight;
    /* Unrelated weights, so that two changes do not cancel. */
    signature->weight += signature->weight > 1 ? -0.618034f : 0.4142136f;
}

WIDE_INLINE void sign_vector(WakeHash *signature, WideVec v)
{
    sign(signature, v.x);
    sign(signature, v.y);
    sign(signature, v.z);
}

WIDE_INLINE void sign_value(WakeHash *signature, const Solver *solver, const Value *value)
{
    if (value->cell >= 0)
        sign(signature, solver_value(solver, value));
}

/* One number that changes when anything but the pose does that acts on the body. */
static inline Wide signature_of(const Solver *solver)
{
    const Body *body = solver->body;
    WakeHash signature = {wide(0), 1};
    sign_vector(&signature, wvec_of(solver->substeps->gravity));
    sign_vector(&signature,
                solver->substeps->air ? wvec_of(solver->substeps->air->wind) : wvec(0, 0, 0));
    sign_vector(&signature, solver->pin_after);
    for (int i = 0; i < SETTING_COUNT; i++) {
        sign_value(&signature, solver, &body->at_root[i]);
        sign_value(&signature, solver, &body->at_tip[i]);
    }
    for (int i = 0; i < body->link_count; i++) {
        sign_value(&signature, solver, &body->links[i].stiffness);
        sign_value(&signature, solver, &body->links[i].length);
    }
    for (int index = 0; index < body->collider_count; index++) {
        const ColliderState *obstacle = &solver->obstacles[body->colliders[index]];
        sign(&signature, obstacle->radius);
        sign_value(&signature, solver, &obstacle->collider->friction);
        for (int i = 0; i < 3 && obstacle->collider->shape == SHAPE_BOX; i++)
            sign(&signature, obstacle->half[i]);
        for (int i = 0; i < obstacle->vectors; i++)
            sign_vector(&signature, obstacle->after.v[i]);
    }
    return wide_if_less(wide_abs(signature.sum), wide(SOUND_SQUARE), signature.sum, wide(0));
}
