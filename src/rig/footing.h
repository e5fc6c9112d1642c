/* Puts a retargeted body's feet on the floor when the source's are, without turning a thigh or a
 * shin. Each function takes the joints of the source and of the target, in body space. */
#pragma once
#include "rig/carriage.h"

/* How far to raise the target for the foot that it stands on to be as high as the source's. */
float footing_settle(const Carriage *carriage, const Transform *source, const Transform *target);

/* How much of its depth under the floor a foot should make up by turning flat. A long foot on a
 * short leg would otherwise carry the body on the tip that is swinging through. */
float footing_excess(const Carriage *carriage, int side, const Transform *source,
                     const Transform *target);

/* How much of the way to flat it may go, 0 to 1, if lying flat would raise it by `gain`. */
float footing_freedom(const Carriage *carriage, int side, const Transform *target, float gain);

/* How far to raise the target for neither foot to be under the floor. */
float footing_clear(const Carriage *carriage, const Transform *source, const Transform *target);
