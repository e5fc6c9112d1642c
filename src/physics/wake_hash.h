/* A hash of all that acts on a body. A sleeping body wakes when it changes. */
#pragma once
#include "physics/solver.h"

typedef struct {
    Wide sum;
    float weight;
} WakeHash;

WIDE_INLINE void wake_hash_add(WakeHash *hash, Wide value)
{
    hash->sum = hash->sum + value * hash->weight;
    /* Unrelated weights, so that two changes do not cancel. */
    hash->weight += hash->weight > 1 ? -0.618034f : 0.4142136f;
}

WIDE_INLINE void wake_hash_add_vector(WakeHash *hash, WideVec v)
{
    wake_hash_add(hash, v.x);
    wake_hash_add(hash, v.y);
    wake_hash_add(hash, v.z);
}

WIDE_INLINE void wake_hash_add_value(WakeHash *hash, const Solver *solver, const Value *value)
{
    if (value->cell >= 0)
        wake_hash_add(hash, solver_value(solver, value));
}

/* One number that changes when anything but the pose does that acts on the body. */
static inline Wide wake_hash_of(const Solver *solver)
{
    const Body *body = solver->body;
    WakeHash hash = {wide(0), 1};
    wake_hash_add_vector(&hash, wvec_of(solver->substeps->gravity));
    wake_hash_add_vector(&hash, solver->substeps->air ? wvec_of(solver->substeps->air->wind)
                                                      : wvec(0, 0, 0));
    wake_hash_add_vector(&hash, solver->pin_after);
    for (int i = 0; i < SETTING_COUNT; i++) {
        wake_hash_add_value(&hash, solver, &body->at_root[i]);
        wake_hash_add_value(&hash, solver, &body->at_tip[i]);
    }
    for (int i = 0; i < body->link_count; i++) {
        wake_hash_add_value(&hash, solver, &body->links[i].stiffness);
        wake_hash_add_value(&hash, solver, &body->links[i].length);
    }
    for (int index = 0; index < body->collider_count; index++) {
        const ColliderState *obstacle = &solver->obstacles[body->colliders[index]];
        wake_hash_add(&hash, obstacle->radius);
        wake_hash_add_value(&hash, solver, &obstacle->collider->friction);
        for (int i = 0; i < 3 && obstacle->collider->shape == SHAPE_BOX; i++)
            wake_hash_add(&hash, obstacle->half[i]);
        for (int i = 0; i < obstacle->vectors; i++)
            wake_hash_add_vector(&hash, obstacle->after.v[i]);
    }
    return wide_if_less(wide_abs(hash.sum), wide(MAX_FINITE_SQUARE), hash.sum, wide(0));
}
