#include "character/hitboxes_prepare.h"

#include "character/posed_hitboxes.h"
#include "pose/batch.h"

static void note_cells(const Value *values, int count, int *cells, int *cell_count)
{
    for (int i = 0; i < count; i++) {
        if (values[i].cell >= 0)
            cells[(*cell_count)++] = values[i].cell;
    }
}

enum { SHAPE_VALUES = 10 };

static void note_shape(Hitboxes *hitboxes, const Collider *shape, const Skeleton *skeleton,
                       bool *groups)
{
    if (shape->at.frame >= 0)
        skeleton_want_joint(skeleton, groups, shape->at.frame);
    if (shape->to.frame >= 0)
        skeleton_want_joint(skeleton, groups, shape->to.frame);
    int *cells = (int *)hitboxes->live_cells, *count = &hitboxes->live_cell_count;
    note_cells(shape->at.offset, 3, cells, count);
    note_cells(shape->to.offset, 3, cells, count);
    note_cells(shape->size, 3, cells, count);
    note_cells(&shape->radius, 1, cells, count);
}

static bool can_be_off(const Hitbox *hitbox)
{
    return hitbox->enabled.cell >= 0 || hitbox->enabled.constant == 0 || hitbox->states.count ||
           hitbox->during.count || hitbox->except.count;
}

static const float *measure_rest(Arena *arena, const Skeleton *skeleton, float scale)
{
    float *scales = ARENA_NEW(arena, float, skeleton->joint_count);
    ArenaMark mark = arena_mark(arena);
    const Row *poses[LANES];
    for (int lane = 0; lane < LANES; lane++)
        poses[lane] = skeleton->rest;
    PoseBatch batch = batch_new(arena, skeleton);
    SIMD_PICK(SIMD_SCALAR, pose_kernels)->to_model(skeleton, NULL, poses, scale, batch);
    for (int joint = 0; joint < skeleton->joint_count; joint++) {
        float length = (float)posed_hitboxes_scale(&(PosedHitboxes){.model = batch.model}, joint);
        scales[joint] = length > 0 ? length : scale;
    }
    arena_rewind(arena, mark);
    return scales;
}

void hitboxes_prepare(Arena *arena, Hitboxes *hitboxes, const Skeleton *skeleton, float scale)
{
    if (!hitboxes->names.count && !hitboxes->weapon_names.count)
        return;
    hitboxes->rest_scales = measure_rest(arena, skeleton, scale);
    bool *groups = ARENA_NEW(arena, bool, skeleton->group_count + 1);
    bool *weapon_groups = ARENA_NEW(arena, bool, skeleton->group_count + 1);
    hitboxes->groups = groups;
    hitboxes->weapon_groups = weapon_groups;
    hitboxes->live_cells = ARENA_NEW(
        arena, int, (hitboxes->names.count + hitboxes->weapon_names.count) * SHAPE_VALUES);
    for (int i = 0; i < hitboxes->names.count; i++) {
        Hitbox *hitbox = (Hitbox *)&hitboxes->items[i];
        hitbox->switch_index = can_be_off(hitbox) ? hitboxes->switch_count++ : -1;
        int live_before = hitboxes->live_cell_count;
        note_shape(hitboxes, &hitbox->shape, skeleton, groups);
        hitbox->overhang = hitboxes->live_cell_count > live_before
                               ? INFINITY
                               : (float)shape_overhang(&hitbox->shape, NULL);
    }
    for (int i = 0; i < hitboxes->weapon_names.count; i++) {
        Weapon *weapon = (Weapon *)&hitboxes->weapons[i];
        weapon->offset = hitboxes->swings_size;
        hitboxes->swings_size += swing_size(weapon);
        note_shape(hitboxes, &weapon->shape, skeleton, weapon_groups);
    }
}
