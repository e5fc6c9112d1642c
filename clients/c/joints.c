/* Look-up by name, and joints in model and world space. */
#include <string.h>

#include "animd.h"
#include "base/memory.h"

enum { MATRIX_FLOATS = 16 };

const AnimdActor *animd_find_actor(const AnimdFrame *frame, const char *name)
{
    for (int i = 0; i < frame->actor_count; i++) {
        if (strcmp(frame->actors[i].name, name) == 0)
            return &frame->actors[i];
    }
    return NULL;
}

int32_t animd_find_joint(const AnimdRig *rig, const char *name)
{
    for (int i = 0; i < rig->joint_count; i++) {
        if (strcmp(rig->joint_names[i], name) == 0)
            return i;
    }
    return -1;
}

static AnimdTransform root_of(const AnimdActor *actor, int space)
{
    float scale = actor->rig->scale;
    AnimdTransform root = {{0, 0, 0}, {0, 0, 0, 1}, {scale, scale, scale}};
    if (space == ANIMD_WORLD_SPACE) {
        memcpy(root.position, actor->position, sizeof root.position);
        memcpy(root.rotation, actor->rotation, sizeof root.rotation);
    }
    return root;
}

static void to_matrix(const AnimdTransform *transform, float *out)
{
    const float *q = transform->rotation, x = q[0], y = q[1], z = q[2], w = q[3];
    const float axes[3][3] = {
        {1 - 2 * (y * y + z * z), 2 * (x * y + z * w), 2 * (x * z - y * w)},
        {2 * (x * y - z * w), 1 - 2 * (x * x + z * z), 2 * (y * z + x * w)},
        {2 * (x * z + y * w), 2 * (y * z - x * w), 1 - 2 * (x * x + y * y)},
    };
    for (int column = 0; column < 3; column++) {
        for (int row = 0; row < 3; row++)
            out[4 * column + row] = axes[column][row] * transform->scale[column];
        out[4 * column + 3] = 0;
        out[12 + column] = transform->position[column];
    }
    out[15] = 1;
}

static void multiply_matrices(const float *a, const float *b, float *out)
{
    for (int column = 0; column < 4; column++, b += 4) {
        for (int row = 0; row < 4; row++)
            *out++ = a[row] * b[0] + a[4 + row] * b[1] + a[8 + row] * b[2] + a[12 + row] * b[3];
    }
}

/* The actor's position is added last, so that one far away loses no more precision than it must. */
void animd_joint_matrices(const AnimdActor *actor, int32_t space, float *out)
{
    const AnimdRig *rig = actor->rig;
    AnimdTransform placement = root_of(actor, space);
    float root[MATRIX_FLOATS], local[MATRIX_FLOATS];
    to_matrix(&placement, root);
    root[12] = root[13] = root[14] = 0;
    for (int joint = 0; joint < rig->joint_count; joint++) {
        int parent = rig->parents[joint];
        to_matrix(&actor->joints[joint], local);
        multiply_matrices(parent < 0 ? root : out + MATRIX_FLOATS * parent, local,
                          out + MATRIX_FLOATS * joint);
    }
    for (int joint = 0; joint < rig->joint_count; joint++) {
        for (int i = 0; i < 3; i++)
            out[MATRIX_FLOATS * joint + 12 + i] += placement.position[i];
    }
}

/* A skin mostly lists its joints in the rig's order, so the search starts after the last found. */
static int find_joint_after(const AnimdRig *rig, int last, const char *name)
{
    for (int i = 1; i <= rig->joint_count; i++) {
        int joint = (last + i) % rig->joint_count;
        if (strcmp(rig->joint_names[joint], name) == 0)
            return joint;
    }
    return -1;
}

int32_t animd_skin_palette(const AnimdActor *actor, const AnimdSkin *skin, int32_t space,
                           float *out)
{
    const AnimdRig *rig = actor->rig;
    const AnimdTransform root = root_of(actor, space);
    float *matrices = memory_resize(NULL, sizeof(float) * MATRIX_FLOATS * (size_t)rig->joint_count);
    animd_joint_matrices(actor, space, matrices);
    int32_t complete = 1;
    for (int i = 0, joint = -1; i < skin->joint_count; i++, out += MATRIX_FLOATS) {
        joint = find_joint_after(rig, joint, skin->joint_names[i]);
        complete &= joint >= 0;
        if (joint < 0)
            to_matrix(&root, out);
        else
            multiply_matrices(matrices + MATRIX_FLOATS * joint,
                              skin->inverse_binds + MATRIX_FLOATS * i, out);
    }
    free(matrices);
    return complete;
}

static void multiply_rotations(const float *a, const float *b, float *out)
{
    out[0] = a[3] * b[0] + a[0] * b[3] + a[1] * b[2] - a[2] * b[1];
    out[1] = a[3] * b[1] + a[1] * b[3] + a[2] * b[0] - a[0] * b[2];
    out[2] = a[3] * b[2] + a[2] * b[3] + a[0] * b[1] - a[1] * b[0];
    out[3] = a[3] * b[3] - a[0] * b[0] - a[1] * b[1] - a[2] * b[2];
}

void animd_joint_transforms(const AnimdActor *actor, int32_t space, AnimdTransform *out)
{
    const AnimdRig *rig = actor->rig;
    const AnimdTransform root = root_of(actor, space);
    float *matrices = memory_resize(NULL, sizeof(float) * MATRIX_FLOATS * (size_t)rig->joint_count);
    animd_joint_matrices(actor, space, matrices);
    for (int joint = 0; joint < rig->joint_count; joint++) {
        const AnimdTransform *parent = rig->parents[joint] < 0 ? &root : &out[rig->parents[joint]];
        multiply_rotations(parent->rotation, actor->joints[joint].rotation, out[joint].rotation);
        for (int i = 0; i < 3; i++) {
            out[joint].position[i] = matrices[MATRIX_FLOATS * joint + 12 + i];
            out[joint].scale[i] = parent->scale[i] * actor->joints[joint].scale[i];
        }
    }
    free(matrices);
}

int32_t animd_joint_transform(const AnimdActor *actor, const char *name, int32_t space,
                              AnimdTransform *out)
{
    int joint = animd_find_joint(actor->rig, name);
    if (joint < 0)
        return 0;
    AnimdTransform *all = memory_resize(NULL, sizeof *all * (size_t)actor->rig->joint_count);
    animd_joint_transforms(actor, space, all);
    *out = all[joint];
    free(all);
    return 1;
}
