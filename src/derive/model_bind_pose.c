#include "derive/model_bind_pose.h"

#include "math/rotations.h"
#include "retarget/hierarchy.h"

/* As a part of a joint's offset at rest. */
static const float MAX_OFFSET_ERROR = 0.25f;

/* A joint's entry in one skin. */
typedef struct SkinSlot {
    const struct SkinSlot *next;
    const SkinMatrix *inverse_bind;
    Transform *to_scene; /* from the skin's bind space; its scale is 0 until it is known */
} SkinSlot;

static const SkinSlot **slots_by_node(Arena *arena, const Model *model)
{
    const SkinSlot **slots = ARENA_NEW(arena, const SkinSlot *, model->node_names.count);
    for (int index = model->skin_count - 1; index >= 0; index--) {
        const Skin *skin = &model->skins[index];
        Transform *to_scene = ARENA_NEW(arena, Transform, 1);
        for (int i = 0; i < skin->joint_count; i++) {
            SkinSlot slot = {slots[skin->joints[i]], &skin->inverse_binds[i], to_scene};
            slots[skin->joints[i]] = arena_copy(arena, &slot, sizeof slot);
        }
    }
    return slots;
}

/* The rows of an inverse bind matrix are the joint's axes, each divided by its scale. A matrix does
 * not say which axes are mirrored, so that is taken from `signs`. */
static Transform bind_transform(const SkinMatrix *inverse_bind, Vec3 signs)
{
    const float *m = inverse_bind->raw;
    Transform bind = {0};
    Vec3 axes[3];
    for (int i = 0; i < 3; i++) {
        Vec3 row = VEC3(m[i], m[4 + i], m[8 + i]), axis = vec3_unit(row);
        bind.scale.raw[i] = 1 / glms_vec3_norm(row);
        bind.position = glms_vec3_muladds(axis, -m[12 + i] * bind.scale.raw[i], bind.position);
        axes[i] = signs.raw[i] < 0 ? glms_vec3_negate(axis) : axis;
    }
    bind.rotation = quat_from_axes(axes[0], axes[1]);
    return bind;
}

/* The bind space that is rotated by `rotation`, in the units of `joint`. */
static Transform space_like(Transform joint, Transform bind, Vec3 origin, Quat rotation)
{
    float scale = glms_vec3_norm(joint.scale) / glms_vec3_norm(bind.scale);
    return (Transform){origin, rotation, glms_vec3_broadcast(scale)};
}

/* The bind space in which `bind` comes to lie on `joint`. */
static Transform space_through(Transform joint, Transform bind)
{
    Quat rotation = quat_mul(joint.rotation, quat_inverse(bind.rotation));
    Transform space = space_like(joint, bind, VEC3(0, 0, 0), rotation);
    space.position = glms_vec3_sub(joint.position, transform_mul(space, bind).position);
    return space;
}

/* `own` starts at rest under its parent. Each skin may have a bind space of its own, which the
 * first of its joints ties to the others'; `top` is that of a skin with no joints above it. */
static Transform place_joint(const SkinSlot *slots, Transform own, const Transform *top)
{
    const SkinSlot *known = slots;
    while (known && known->to_scene->scale.x == 0)
        known = known->next;
    if (!known && top) {
        known = slots;
        *known->to_scene = space_like(own, bind_transform(known->inverse_bind, own.scale),
                                      top->position, top->rotation);
    }
    if (known) {
        Transform bind =
            transform_mul(*known->to_scene, bind_transform(known->inverse_bind, own.scale));
        own = (Transform){bind.position, bind.rotation, own.scale};
    }
    for (const SkinSlot *slot = slots; slot; slot = slot->next) {
        if (slot->to_scene->scale.x == 0)
            *slot->to_scene = space_through(own, bind_transform(slot->inverse_bind, own.scale));
    }
    return own;
}

const Row *model_bind_pose(Arena *arena, const Model *model, const Skeleton *skeleton,
                           BindSpace space)
{
    const SkinSlot **slots = slots_by_node(arena, model);
    Row *pose = pose_copy(arena, skeleton, skeleton->rest);
    Transform *placed = ARENA_TAKE(arena, Transform, skeleton->joint_count + 1) + 1;
    bool *in_skin = ARENA_NEW(arena, bool, skeleton->joint_count + 1) + 1; /* or below one */
    placed[-1] = TRANSFORM_IDENTITY;
    int agreeing = 0, differing = 0;
    for (int joint = 0; joint < skeleton->joint_count; joint++) {
        int parent = skeleton->parents[joint];
        const SkinSlot *own_slots = slots[skeleton->nodes[joint]];
        Transform rest = pose_joint(pose, joint);
        placed[joint] = transform_mul(placed[parent], rest);
        in_skin[joint] = in_skin[parent] || own_slots;
        if (!own_slots)
            continue;
        const Transform *top = &placed[space == BIND_IN_ARMATURE ? parent : -1];
        placed[joint] = place_joint(own_slots, placed[joint], in_skin[parent] ? NULL : top);
        Transform local = hierarchy_local(placed[parent], placed[joint], rest.scale);
        if (!isfinite(glms_vec3_norm2(local.position) + quat_dot(local.rotation, local.rotation)))
            return NULL;
        pose_set_joint(pose, joint, local);
        float limit = MAX_OFFSET_ERROR * glms_vec3_norm(rest.position);
        if (in_skin[parent] && limit > 0)
            ++*(glms_vec3_distance(local.position, rest.position) < limit ? &agreeing : &differing);
    }
    return agreeing > differing ? pose : NULL;
}
