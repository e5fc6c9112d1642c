#include "character/physics_set.h"

#include "hair/hair_state.h"

void physics_set_prepare(Arena *arena, Physics *physics, const bool *moving)
{
    if (!physics->body_names.count && !physics->hair_names.count)
        return;
    bool *groups = ARENA_NEW(arena, bool, physics->skeleton->group_count + 1);
    for (int i = 0; i < physics->hair_names.count; i++) {
        if (physics->hairs[i].frame >= 0)
            skeleton_want_joint(physics->skeleton, groups, physics->hairs[i].frame);
    }
    physics_prepare(arena, physics, moving, groups);
}

void physics_set_teleport(const Physics *physics, Row *state, Placement from, Placement to)
{
    if (!physics->state_rows)
        return;
    physics_teleport(physics, state, from, to);
    for (int i = 0; i < physics->hair_names.count; i++)
        hair_teleport(&physics->hairs[i], state, from, to);
}

void physics_set_shift(const Physics *physics, Row *state, Placement shift)
{
    Placement from = physics_placement(state);
    if (physics_has_stepped(state))
        physics_set_teleport(physics, state, from, placement_compose(from, shift));
}

void physics_set_detect_teleport(const Physics *physics, Row *state, Placement to)
{
    Placement from = physics_placement(state);
    if (glms_vec3_distance(from.position, to.position) > physics->teleport_distance &&
        physics_has_stepped(state))
        physics_set_teleport(physics, state, from, to);
}

void physics_set_skip_jump(const Physics *physics, Row *state, const PoseJump *jump, Arena *scratch)
{
    physics_skip_jump(physics, state, jump, scratch);
    for (int i = 0; i < physics->hair_names.count; i++)
        hair_skip_jump(&physics->hairs[i], state, jump);
}

void physics_set_migrate(const Physics *old, const Row *old_state, const Physics *next, Row *state)
{
    if (!old->state_rows || !next->state_rows)
        return;
    physics_migrate(old, old_state, next, state);
    hair_migrate(old, old_state, next, state);
}
