#include "rig/soles.h"

#include "base/memory.h"
#include "rig/hierarchy.h"

/* In ankle heights, which suits both a slim foot and a cartoon's boot. */
static const float HEEL_BEHIND_ANKLE = 0.65f, BALL_BEFORE_ANKLE = 1.4f, TIP_BEFORE_BALL = 0.9f;
/* In leg lengths. */
static const float USUAL_ANKLE = 0.1f, HIGHEST_ANKLE = 0.5f, DEEPEST_TOE = 0.03f;

static float gap(const Avatar *avatar, int bone)
{
    return glms_vec3_distance(avatar->t_pose[avatar->bones[bone]].position,
                              avatar->t_pose[avatar->bones[bone + 1]].position);
}

/* How far the foot's joints reach below the ankle. */
static float depth_of(const Avatar *avatar, int foot)
{
    float depth = 0;
    for (int joint = hierarchy_subtree_end(avatar->skeleton, foot) - 1; joint > foot; joint--)
        depth = MAX(depth, avatar->t_pose[foot].position.y - avatar->t_pose[joint].position.y);
    return depth;
}

static bool rests_on_zero(const Avatar *avatar, int foot, float leg_length)
{
    float ankle = avatar->rest[foot].position.y;
    return ankle <= HIGHEST_ANKLE * leg_length &&
           ankle - depth_of(avatar, foot) >= -DEEPEST_TOE * leg_length;
}

static void add_point(Soles *soles, const Avatar *avatar, int joint, Vec3 offset)
{
    Quat to_joint = quat_inverse(avatar->t_pose[joint].rotation);
    soles->points[soles->count++] = (SolePoint){joint, quat_rotate(to_joint, offset)};
}

static void add_foot(Soles *soles, const Avatar *avatar, int side, float ankle)
{
    int foot = avatar->bones[bone_on(side, BONE_FOOT)];
    int toes = avatar->bones[bone_on(side, BONE_TOES)];
    add_point(soles, avatar, foot, VEC3(0, 0, 0));
    add_point(soles, avatar, foot, VEC3(0, -ankle, -HEEL_BEHIND_ANKLE * ankle));
    if (toes < 0) {
        add_point(soles, avatar, foot,
                  VEC3(0, -ankle, (BALL_BEFORE_ANKLE + TIP_BEFORE_BALL) * ankle));
        return;
    }
    Vec3 ball = glms_vec3_sub(avatar->t_pose[toes].position, avatar->t_pose[foot].position);
    add_point(soles, avatar, foot, VEC3(ball.x, -ankle, ball.z));
    add_point(soles, avatar, toes, VEC3(0, 0, 0));
    add_point(soles, avatar, toes, VEC3(0, -ankle - ball.y, TIP_BEFORE_BALL * ankle));
}

Soles soles_find(const Avatar *avatar)
{
    Soles soles = {.rests_on_zero = true};
    for (int side = 0; side < 2; side++) {
        int thigh = bone_on(side, BONE_UPPER_LEG);
        if (avatar->bones[thigh] < 0 || avatar->bones[thigh + 1] < 0 ||
            avatar->bones[thigh + 2] < 0)
            return (Soles){0};
        soles.leg_length += (gap(avatar, thigh) + gap(avatar, thigh + 1)) / 2;
    }
    if (!(soles.leg_length > 0))
        return (Soles){0};
    int feet[] = {avatar->bones[BONE_FOOT], avatar->bones[bone_on(SIDE_RIGHT, BONE_FOOT)]};
    /* A rig may rest in mid-stride, so the lower foot speaks for both. */
    int lower = feet[avatar->rest[feet[1]].position.y < avatar->rest[feet[0]].position.y];
    soles.rests_on_zero = rests_on_zero(avatar, lower, soles.leg_length);
    float depth = depth_of(avatar, lower);
    float ankle = depth > 0 ? depth : USUAL_ANKLE * soles.leg_length;
    if (soles.rests_on_zero)
        ankle = MAX(avatar->rest[lower].position.y, depth);
    soles.height = soles.leg_length + ankle;
    for (int side = 0; side < 2; side++)
        add_foot(&soles, avatar, side, ankle);
    return soles;
}

float soles_lowest(const Soles *soles, const Transform *placed)
{
    float lowest = INFINITY;
    for (const SolePoint *point = soles->points; point < soles->points + soles->count; point++) {
        Transform joint = placed[point->joint];
        lowest = MIN(lowest, joint.position.y + quat_rotate(joint.rotation, point->offset).y);
    }
    return lowest;
}
