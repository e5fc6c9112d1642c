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

static void mark_cells(const Value *values, int count, bool *is_read)
{
    for (int i = 0; i < count; i++) {
        if (values[i].cell >= 0)
            is_read[values[i].cell] = true;
    }
}

void physics_set_mark_cells(const Physics *physics, bool *is_read)
{
    for (int i = 0; i < physics->body_names.count; i++) {
        const Body *body = &physics->bodies[i];
        mark_cells(body->at_root, SETTING_COUNT, is_read);
        mark_cells(body->at_tip, SETTING_COUNT, is_read);
        mark_cells(body->pin.offset, body->has_pin && !body->pins_in_place ? 3 : 0, is_read);
        for (int at = 0; at < body->link_count; at++) {
            mark_cells(&body->links[at].stiffness, body->links[at].setting < 0, is_read);
            mark_cells(&body->links[at].length, 1, is_read);
        }
    }
    for (int i = 0; i < physics->collider_names.count; i++) {
        const Collider *collider = &physics->colliders[i];
        mark_cells(collider->at.offset, 3, is_read);
        mark_cells(collider->to.offset, 3, is_read);
        mark_cells(collider->size, 3, is_read);
        mark_cells(&collider->radius, 1, is_read);
        mark_cells(&collider->friction, 1, is_read);
    }
    for (int i = 0; i < physics->hair_names.count; i++) {
        mark_cells(physics->hairs[i].at_root, HAIR_SETTING_COUNT, is_read);
        mark_cells(physics->hairs[i].at_tip, HAIR_SETTING_COUNT, is_read);
        mark_cells(physics->hairs[i].flow, 3, is_read);
    }
}
