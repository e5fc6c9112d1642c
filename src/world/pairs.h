/* Paired moves: two actors enter their states on one tick, ease into their places, and keep the
 * leader's clock, until either leaves its state. */
#pragma once
#include "world/actor.h"
#include "world/partner.h"

/* Members that are NULL have their defaults. */
typedef struct {
    const char *partner; /* in an input; actor_pair does not read it */
    const char *state, *layer, *partner_state, *partner_layer;
    const double *offset, *turn; /* the partner's place and degrees of yaw, within the leader's */
    const char *anchor;          /* "self" or "partner": the one that stays where it is */
    const double *ease, *fade;
} PairRequest;

/* Checks all that does not depend on the partner. */
bool pair_check(const Character *character, const PairRequest *request, Error *err);

/* Ends any other pair that either is in. On failure nothing has changed. */
bool actor_pair(Actor *actor, Actor *partner, const PairRequest *request, Error *err);

/* The step of a tick that follows transitions. */
void world_step_pairs(World *world);

/* What its rotation will be once it has eased into place, which is what root motion must follow. */
static inline Quat actor_travel_rotation(const Actor *actor)
{
    const Pairing *pairing = actor->pairing;
    if (!pairing->has_begun || pairing->yaw == 0)
        return actor->placement.rotation;
    return quat_mul(quat_from_yaw(pairing->yaw), actor->placement.rotation);
}
