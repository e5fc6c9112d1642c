#include "retarget/soles.h"

#include "base/memory.h"
#include "retarget/hierarchy.h"

/* In ankle heights, which suits both a slim foot and a cartoon's boot. */
static const float HEEL_BEHIND_ANKLE = 0.65f, BALL_BEFORE_ANKLE = 1.4f, TIP_BEFORE_BALL = 0.9f;
/* In leg lengths. */
static const float USUAL_ANKLE = 0.1f, HIGHEST_ANKLE = 0.5f, MAX_TOE_DEPTH = 0.03f;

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
    float ankle = avatar->standing[foot].position.y;
    return ankle <= HIGHEST_ANKLE * leg_length &&
           ankle - depth_of(avatar, foot) >= -MAX_TOE_DEPTH * leg_length;
}

static void add_point(Sole *sole, const Avatar *avatar, int joint, Vec3 offset)
{
    Transform own = avatar->t_pose[joint];
    own.position = VEC3(0, 0, 0);
    sole->parts[sole->count++] = (VertexPart){joint, hierarchy_local_point(own, offset), 1, true};
}

static void add_guesses(Sole *sole, const Avatar *avatar, int foot, int toes, float ankle)
{
    add_point(sole, avatar, foot, VEC3(0, -ankle, -HEEL_BEHIND_ANKLE * ankle));
    if (toes < 0) {
        add_point(sole, avatar, foot,
                  VEC3(0, -ankle, (BALL_BEFORE_ANKLE + TIP_BEFORE_BALL) * ankle));
        return;
    }
    Vec3 ball = glms_vec3_sub(avatar->t_pose[toes].position, avatar->t_pose[foot].position);
    add_point(sole, avatar, foot, VEC3(ball.x, -ankle, ball.z));
    add_point(sole, avatar, toes, VEC3(0, -ankle - ball.y, TIP_BEFORE_BALL * ankle));
}

static Hull hull_of(const Avatar *avatar, const Hull *hulls, int joint)
{
    return hulls ? hulls[avatar->skeleton->nodes[joint]] : (Hull){0};
}

/* Every skin joint is in the skeleton. */
static int joint_of(const Skeleton *skeleton, int node)
{
    int joint = skeleton->joint_count - 1;
    while (joint > 0 && skeleton->nodes[joint] != node)
        joint--;
    return joint;
}

static Sole find_sole(Arena *arena, const Avatar *avatar, const Hull *hulls, int side, float ankle)
{
    enum { MAX_GUESSES = 3, JOINTS = 2 };
    int foot = avatar->bones[bone_on(side, BONE_FOOT)];
    int toes = avatar->bones[bone_on(side, BONE_TOES)];
    int end = hierarchy_subtree_end(avatar->skeleton, foot), room = MAX_GUESSES + JOINTS;
    for (int joint = foot; joint < end; joint++)
        room += hull_of(avatar, hulls, joint).count;
    Sole sole = {ARENA_NEW(arena, VertexPart, room), 0};
    for (int joint = foot; joint < end; joint++) {
        Hull hull = hull_of(avatar, hulls, joint);
        for (int i = 0; i < hull.count; i++) {
            sole.parts[sole.count] = hull.parts[i];
            sole.parts[sole.count++].joint = joint_of(avatar->skeleton, hull.parts[i].joint);
        }
    }
    if (sole.count == 0)
        add_guesses(&sole, avatar, foot, toes, ankle);
    add_point(&sole, avatar, foot, VEC3(0, 0, 0));
    add_point(&sole, avatar, MAX(foot, toes), VEC3(0, 0, 0));
    return sole;
}

Soles soles_find(Arena *arena, const Avatar *avatar, const Hull *hulls)
{
    Soles soles = {0};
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
    /* A rig may rest in mid-stride, so the lower foot is used for both. */
    int lower = feet[avatar->standing[feet[1]].position.y < avatar->standing[feet[0]].position.y];
    soles.rests_on_zero = rests_on_zero(avatar, lower, soles.leg_length);
    float depth = depth_of(avatar, lower);
    float ankle = depth > 0 ? depth : USUAL_ANKLE * soles.leg_length;
    if (soles.rests_on_zero)
        ankle = MAX(avatar->standing[lower].position.y, depth);
    soles.height = soles.leg_length + ankle;
    for (int side = 0; side < 2; side++) {
        soles.sides[side] = find_sole(arena, avatar, hulls, side, ankle);
        float sole = sole_lowest(&soles, side, avatar->t_pose);
        soles.ankle_height = MAX(soles.ankle_height, avatar->t_pose[feet[side]].position.y - sole);
    }
    return soles;
}

float sole_lowest(const Soles *soles, int side, const Transform *placed)
{
    enum { KEPT_AXES = 8 };
    const Transform *known[KEPT_AXES] = {0};
    Vec3 ups[KEPT_AXES];
    float lowest = INFINITY, height = 0;
    for (int i = 0; i < soles->sides[side].count; i++) {
        VertexPart part = soles->sides[side].parts[i];
        /* Few joints share the many vertices, so each one's upward axis is kept. */
        int slot = part.joint % KEPT_AXES;
        if (known[slot] != &placed[part.joint]) {
            known[slot] = &placed[part.joint];
            ups[slot] =
                glms_vec3_mul(quat_rotate(quat_inverse(known[slot]->rotation), VEC3(0, 1, 0)),
                              known[slot]->scale);
        }
        height += part.weight * (known[slot]->position.y + glms_vec3_dot(ups[slot], part.offset));
        if (part.is_last) {
            lowest = MIN(lowest, height);
            height = 0;
        }
    }
    return lowest;
}

float soles_lowest(const Soles *soles, const Transform *placed)
{
    return fminf(sole_lowest(soles, SIDE_LEFT, placed), sole_lowest(soles, SIDE_RIGHT, placed));
}
