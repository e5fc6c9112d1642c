#include "pose/additive.h"

#include "pose/model_space.h"

static void subtract_rows(Row *rows, const Row *other, int first, int end)
{
    for (int row = first; row < end; row++) {
        for (int lane = 0; lane < LANES; lane++)
            rows[row].lane[lane] -= other[row].lane[lane];
    }
}

void pose_subtract_rows(const Skeleton *skeleton, Row *pose, const Row *other)
{
    subtract_rows(pose, other, 0, skeleton->row_count);
}

void pose_scale_offset(const Skeleton *skeleton, Row *offset, float factor)
{
    for (int row = 0; factor != 1 && row < skeleton->row_count; row++) {
        for (int lane = 0; lane < LANES; lane++)
            offset[row].lane[lane] *= factor;
    }
}

static void make_additive(const Skeleton *skeleton, Row *pose, const Row *reference,
                          bool model_space, Arena *scratch)
{
    const Quat *model = model_space_rotations(skeleton, NULL, pose, scratch);
    const Quat *model_base = model_space_rotations(skeleton, NULL, reference, scratch);
    for (int joint = 0; joint < skeleton->joint_count; joint++) {
        Transform key = pose_joint(pose, joint), base = pose_joint(reference, joint);
        key.position = glms_vec3_sub(key.position, base.position);
        key.rotation =
            quat_normalize(model_space ? quat_mul(model[joint], quat_inverse(model_base[joint]))
                                       : quat_mul(quat_inverse(base.rotation), key.rotation));
        for (int axis = 0; axis < 3; axis++) {
            float divisor = base.scale.raw[axis];
            key.scale.raw[axis] = fabsf(divisor) > 1e-12f ? key.scale.raw[axis] / divisor : 1;
        }
        pose_set_joint(pose, joint, key);
    }
    subtract_rows(pose, reference, skeleton->group_count * GROUP_ROWS, skeleton->row_count);
}

const Clip *clip_make_additive(Arena *arena, const Skeleton *skeleton, const Clip *clip,
                               const Row *reference, bool model_space)
{
    Arena scratch = {0};
    Row *poses = clip_unpack(&scratch, clip, skeleton);
    ArenaMark mark = arena_mark(&scratch);
    for (size_t frame = 0; frame < (size_t)clip->frame_count; frame++) {
        make_additive(skeleton, poses + frame * skeleton->row_count, reference, model_space,
                      &scratch);
        arena_rewind(&scratch, mark);
    }
    const Clip *additive =
        clip_pack(arena, skeleton, skeleton->identity, clip->times, poses, clip->frame_count);
    arena_free(&scratch);
    return additive;
}

Row *pose_measure_offset(Arena *arena, const Skeleton *skeleton, const Row *from, const Row *to)
{
    Row *offset = pose_copy(arena, skeleton, to);
    pose_subtract_rows(skeleton, offset, from);
    for (int joint = 0; joint < skeleton->joint_count; joint++) {
        Quat rotation =
            quat_mul(pose_rotation(to, joint), quat_inverse(pose_rotation(from, joint)));
        rotation = quat_align(rotation, QUAT_IDENTITY);
        float scale = 1 / (1 + rotation.w);
        pose_set_rotation(offset, joint,
                          (Quat){{rotation.x * scale, rotation.y * scale, rotation.z * scale, 0}});
    }
    return offset;
}

bool pose_offset_is_nil(const Skeleton *skeleton, const Row *offset)
{
    for (int row = 0; row < skeleton->row_count; row++) {
        for (int lane = 0; lane < LANES; lane++) {
            if (fabsf(offset[row].lane[lane]) > 1e-6f)
                return false;
        }
    }
    return true;
}
