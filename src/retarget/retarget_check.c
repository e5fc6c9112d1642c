#include "retarget/retarget_check.h"

#include <assert.h>

#include "base/memory.h"
#include "math/rotations.h"
#include "pose/skin.h"
#include "retarget/body_pose.h"

enum { MAX_FRAMES = 16 };
/* On average. Spines of other proportions curl along other lines, so a trunk is allowed more. */
static const double MAX_LIMB_ERROR = DEGREES(30), MAX_TRUNK_ERROR = DEGREES(45);

/* The hips stand for the trunk. */
static const int BONES[] = {BONE_HIPS,
                            BONE_UPPER_LEG,
                            BONE_LOWER_LEG,
                            BONE_UPPER_ARM,
                            BONE_LOWER_ARM,
                            BONE_UPPER_LEG + BONES_PER_SIDE,
                            BONE_LOWER_LEG + BONES_PER_SIDE,
                            BONE_UPPER_ARM + BONES_PER_SIDE,
                            BONE_LOWER_ARM + BONES_PER_SIDE};

static Vec3 direction_of(BodyPose body, int bone)
{
    if (bone != BONE_HIPS)
        return body_span(body, bone, bone + 1);
    return glms_vec3_sub(body.placed[body.avatar->bones[body_top(body.avatar)]].position,
                         body_middle(body, BONE_UPPER_LEG));
}

/* With the joints where a renderer has them. Retargeting drops the shear of uneven scales, and
 * `shear` is raised to the greatest angle that this hides. */
static BodyPose as_shown(Arena *arena, const Avatar *avatar, const Row *pose, double *shear)
{
    Transform origin = avatar_parent(avatar, NULL, 0);
    const SkinMatrix *matrices = skin_joint_matrices(arena, avatar->skeleton, pose, origin);
    BodyPose plain = body_pose(arena, avatar, pose, origin.rotation);
    BodyPose shown = body_pose(arena, avatar, pose, origin.rotation);
    for (int joint = 0; joint < avatar->skeleton->joint_count; joint++) {
        const float *at = matrices[joint].raw + 12;
        shown.placed[joint].position = VEC3(at[0], at[1], at[2]);
    }
    for (int i = 0; i < COUNT_OF(BONES); i++)
        *shear = fmax(*shear, vec3_angle_between(direction_of(plain, BONES[i]),
                                                 direction_of(shown, BONES[i])));
    return shown;
}

static bool report(const char *const names[2], int bone, double error, const double shears[2],
                   Error *err)
{
    int sheared = shears[1] > shears[0];
    if (shears[sheared] > error / 2)
        error_format(err, "joints of %.150s are mirrored or scaled unevenly; apply their scales",
                     names[sheared]);
    else
        error_format(err, "its joints' rotations do not account for that, as when position keys "
                          "bend a body or its avatar is mapped wrongly");
    return FAIL_IN(err,
                   "%.150s has no pose to match %.150s, whose %s is %.0f degrees off: ", names[1],
                   names[0], bone == BONE_HIPS ? "trunk" : human_bone_name(bone), error * 180 / PI);
}

static bool report_backward_feet(const Avatar *avatar, const char *name, Error *err)
{
    Vec3 scale = avatar->standing[avatar->bones[BONE_HIPS]].scale;
    return FAIL(err, "%.150s has no standing pose: its feet point backward, %s", name,
                scale.x * scale.y * scale.z < 0
                    ? "since a negative scale mirrors it; apply its scale"
                    : "as when left and right are swapped; map its limbs in an avatar");
}

bool retarget_check(Arena *arena, const Retarget *plan, const Clip *clip,
                    const char *const names[2], Error *err)
{
    const Avatar *source = plan->source, *target = plan->target;
    if (!avatar_is_biped(source) || !avatar_is_biped(target))
        return true;
    if (source->sides_swapped != target->sides_swapped)
        return report_backward_feet(target->sides_swapped ? target : source,
                                    names[target->sides_swapped], err);
    Retarget afloat = *plan;
    afloat.grounds = false;
    Row *pose = arena_take(arena, pose_size(source->skeleton));
    Row *result = arena_take(arena, pose_size(target->skeleton));
    int count = MIN(clip->frame_count, MAX_FRAMES);
    assert(count >= 2);
    double errors[COUNT_OF(BONES)] = {0}, shears[2] = {0};
    for (long long sample = 0; sample < count; sample++) {
        int frame = (int)(sample * (clip->frame_count - 1) / (count - 1));
        clip_unpack_frame(clip, source->skeleton, frame, pose);
        retarget_pose(&afloat, clip->times[frame], pose, result);
        BodyPose from = as_shown(arena, source, pose, &shears[0]);
        BodyPose to = as_shown(arena, target, result, &shears[1]);
        for (int i = 0; i < COUNT_OF(BONES); i++)
            errors[i] +=
                vec3_angle_between(direction_of(from, BONES[i]), direction_of(to, BONES[i])) /
                count;
    }
    for (int i = 0; i < COUNT_OF(BONES); i++) {
        /* A chain of the user's own may have taken the bone over. */
        bool is_limb = i > 0 && target->bones[BONES[i]] >= 0 &&
                       glms_vec3_norm2(plan->mappings[target->bones[BONES[i]]].along) > 0;
        if (is_limb ? errors[i] > MAX_LIMB_ERROR : i == 0 && errors[i] > MAX_TRUNK_ERROR)
            return report(names, BONES[i], errors[i], shears, err);
    }
    return true;
}
