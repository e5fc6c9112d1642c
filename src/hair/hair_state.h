/* Operations on a hair's state between steps, such as a reset, an impulse or a teleport.
 * physics/state.h has the same for chains. */
#pragma once
#include "hair/hair.h"
#include "physics/jump.h"

bool hair_is_asleep(const Hair *hair, Row *state);
void hair_reset(const Hair *hair, Row *state);
void hair_impulse(const Hair *hair, Row *state, const Impulse *impulse, float substep_seconds);

/* The hair is along its joint's axes, so only the place that it remembers has to change. */
void hair_teleport(const Hair *hair, Row *state, Placement from, Placement to);

void hair_skip_jump(const Hair *hair, Row *state, const PoseJump *jump);

/* Copies the motion of the hair that both versions have, on the same joint and in the same order.
 */
void hair_migrate(const Physics *old, const Row *old_state, const Physics *next, Row *state);
