/* Operations on a whole set of physics. Each calls both solvers: that of chains and cloth, and
 * that of hair. `state` is an actor's for that set. */
#pragma once
#include "physics/jump.h"
#include "physics/state.h"

/* As physics_prepare, with the joints that hair is on. Each hair is then added by hair_prepare. */
void physics_set_prepare(Arena *arena, Physics *physics, const bool *moving);

/* Moves everything from one placement to another, without giving it any velocity. */
void physics_set_teleport(const Physics *physics, Row *state, Placement from, Placement to);

/* The same, by `shift`, which is relative to the placement of the last step. */
void physics_set_shift(const Physics *physics, Row *state, Placement shift);

/* Teleports it if `to` is further from the last step than the character's teleport_distance. */
void physics_set_detect_teleport(const Physics *physics, Row *state, Placement to);

void physics_set_skip_jump(const Physics *physics, Row *state, const PoseJump *jump,
                           Arena *scratch);

/* For a reload: copies the motion of the parts that both versions have. */
void physics_set_migrate(const Physics *old, const Row *old_state, const Physics *next, Row *state);

/* Sets the flag of each cell that a step reads. */
void physics_set_mark_cells(const Physics *physics, bool *is_read);

/* An impulse or a reset. */
typedef struct {
    int part; /* among a set's bodies and then its hairs, or -1 for all */
    bool is_reset;
    Impulse impulse;
} PartCommand;
