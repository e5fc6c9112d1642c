#include "retarget/joint_map.h"

#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "math/rotations.h"
#include "retarget/hierarchy.h"

typedef struct {
    Arena *arena;
    const Avatar *source, *target;
    JointMapping *mappings;
} Mapper;

static bool share_own_chain(const Avatar *source, const Avatar *target)
{
    for (int i = HUMAN_PART_COUNT; i < target->chain_count; i++) {
        if (avatar_find_chain(source, target->chains[i].name) >= 0)
            return true;
    }
    return false;
}

static void list_missing(const Avatar *avatar, const char *name, char *text, size_t size)
{
    const char *lead = NULL;
    for (int part = 0; part < BODY_PART_COUNT; part++) {
        if (avatar->chains[part].count > 0 || avatar->waived[part])
            continue;
        size_t used = strlen(text);
        if (lead)
            snprintf(text + used, size - used, "%s%s", lead, avatar->chains[part].name);
        else
            snprintf(text + used, size - used, "%s%.150s has no %s", used ? ", and " : "", name,
                     avatar->chains[part].name);
        lead = ", ";
    }
}

bool joint_map_check(const Avatar *source, const Avatar *target, const char *const names[2],
                     Error *err)
{
    if ((avatar_is_humanoid(source) && avatar_is_humanoid(target)) ||
        share_own_chain(source, target))
        return true;
    char missing[512] = "";
    list_missing(source, names[0], missing, sizeof missing);
    list_missing(target, names[1], missing, sizeof missing);
    return FAIL(err, "%s", missing);
}

static float gap_before(const Avatar *avatar, AvatarChain chain, int i)
{
    return glms_vec3_distance(avatar->t_pose[chain.joints[i - 1]].position,
                              avatar->t_pose[chain.joints[i]].position);
}

float joint_map_chain_length(const Avatar *avatar, AvatarChain chain)
{
    float length = 0;
    for (int i = 1; i < chain.count; i++)
        length += gap_before(avatar, chain, i);
    return length;
}

/* How far along the chain the middle of each bone is, from 0 to 1. The last is taken to be of the
 * mean length. */
static float *stations(Arena *arena, const Avatar *avatar, AvatarChain chain)
{
    float *at = ARENA_NEW(arena, float, chain.count);
    int last = chain.count - 1;
    float mean = joint_map_chain_length(avatar, chain) / (float)MAX(last, 1);
    for (int i = 1; i <= last; i++) {
        float own = i < last ? gap_before(avatar, chain, i + 1) : mean;
        at[i] = at[i - 1] + (mean > 0 ? gap_before(avatar, chain, i) + own : 1);
    }
    for (int i = 1; i <= last; i++)
        at[i] /= at[last];
    at[last] = 1;
    return at;
}

/* The ends rotate alike, and the joints between as the source does that far along. */
static void mapping_chain(const Mapper *work, AvatarChain from, AvatarChain to)
{
    if (from.count == 0 || to.count == 0)
        return;
    const float *known = stations(work->arena, work->source, from);
    const float *wanted = stations(work->arena, work->target, to);
    for (int i = 0, next = 1; i < to.count; i++) {
        JointMapping *mapping = &work->mappings[to.joints[i]];
        if (from.count == to.count || from.count == 1) {
            *mapping = (JointMapping){.from = from.joints[MIN(i, from.count - 1)], .toward = -1};
            continue;
        }
        while (known[next] < wanted[i])
            next++;
        float span = known[next] - known[next - 1];
        *mapping = (JointMapping){.from = from.joints[next - 1],
                                  .toward = from.joints[next],
                                  .share = span > 0 ? (wanted[i] - known[next - 1]) / span : 0};
    }
}

/* With the top of the torso before it, so that a neck shares the rotation of a head that has
 * none. */
static AvatarChain head_from_chest(Arena *arena, const Avatar *avatar)
{
    AvatarChain torso = avatar->chains[PART_TORSO], head = avatar->chains[PART_HEAD];
    if (torso.count == 0 || head.count == 0)
        return head;
    int *joints = ARENA_NEW(arena, int, head.count + 1);
    joints[0] = torso.joints[torso.count - 1];
    memcpy(joints + 1, head.joints, sizeof *joints * (size_t)head.count);
    return (AvatarChain){head.name, joints, head.count + 1};
}

/* Joints inside a forearm take their part of the hand's twist. */
static void mapping_limb_bone(const Mapper *work, int bone, Vec3 along, bool twists)
{
    const Avatar *source = work->source, *target = work->target;
    int top = target->bones[bone], end = target->bones[bone + 1];
    if (top < 0 || source->bones[bone] < 0 || source->bones[bone + 1] < 0)
        return;
    JointMapping mapping = {source->bones[bone], source->bones[bone + 1], 0, along};
    work->mappings[top] = mapping;
    JointPath inside = hierarchy_path(work->arena, target->skeleton, top, twists ? end : -1);
    for (int i = 0; i + 1 < inside.count; i++) {
        Vec3 start = target->t_pose[top].position;
        float length = glms_vec3_distance(start, target->t_pose[end].position);
        float reach = glms_vec3_distance(start, target->t_pose[inside.joints[i]].position);
        mapping.share = reach < length ? reach / length : 1;
        work->mappings[inside.joints[i]] = mapping;
    }
}

static void mapping_bones(const Mapper *work)
{
    for (int bone = BONE_JAW; bone < HUMAN_BONE_COUNT; bone++) {
        int joint = work->target->bones[bone];
        if (joint >= 0)
            work->mappings[joint].from = work->source->bones[bone];
    }
    for (int side = 0; side < 2; side++) {
        Vec3 outward = VEC3(side == SIDE_LEFT ? 1 : -1, 0, 0), down = VEC3(0, -1, 0);
        mapping_limb_bone(work, bone_on(side, BONE_UPPER_ARM), outward, false);
        mapping_limb_bone(work, bone_on(side, BONE_LOWER_ARM), outward, true);
        mapping_limb_bone(work, bone_on(side, BONE_UPPER_LEG), down, false);
        mapping_limb_bone(work, bone_on(side, BONE_LOWER_LEG), down, false);
    }
}

/* A bone that the source lacks follows its parent, which a detached one must be told to do. */
static void mapping_detached(const Mapper *work)
{
    const Avatar *target = work->target;
    for (int bone = 0; bone < HUMAN_BONE_COUNT; bone++) {
        if (!avatar_is_detached(target, bone) || work->mappings[target->bones[bone]].from >= 0)
            continue;
        int above = bone;
        while (above >= 0 && work->mappings[target->bones[above]].from < 0)
            above = avatar_bone_above(target, above);
        if (above >= 0)
            work->mappings[target->bones[bone]] = work->mappings[target->bones[above]];
    }
}

const JointMapping *joint_map_build(Arena *arena, const Avatar *source, const Avatar *target)
{
    Mapper work = {arena, source, target,
                   ARENA_NEW(arena, JointMapping, target->skeleton->joint_count)};
    for (int joint = 0; joint < target->skeleton->joint_count; joint++)
        work.mappings[joint].from = work.mappings[joint].toward = -1;
    mapping_chain(&work, head_from_chest(arena, source), head_from_chest(arena, target));
    mapping_chain(&work, source->chains[PART_TORSO], target->chains[PART_TORSO]);
    mapping_bones(&work);
    mapping_detached(&work);
    for (int i = HUMAN_PART_COUNT; i < target->chain_count; i++) {
        int twin = avatar_find_chain(source, target->chains[i].name);
        if (twin >= 0)
            mapping_chain(&work, source->chains[twin], target->chains[i]);
    }
    return work.mappings;
}

Quat mapping_turn(const JointMapping *mapping, const Avatar *source, const Transform *placed)
{
    Quat turn = avatar_rotation(source, placed, mapping->from);
    if (mapping->toward < 0)
        return turn;
    Quat other = avatar_rotation(source, placed, mapping->toward);
    if (glms_vec3_norm2(mapping->along) == 0)
        return quat_slerp(turn, other, mapping->share);
    Vec3 direction =
        glms_vec3_sub(placed[mapping->toward].position, placed[mapping->from].position);
    turn = quat_mul(quat_arc(quat_rotate(turn, mapping->along), direction), turn);
    if (mapping->share == 0)
        return turn;
    Quat twist = quat_twist(quat_mul(quat_inverse(turn), other), mapping->along);
    return quat_mul(turn, quat_slerp(QUAT_IDENTITY, twist, mapping->share));
}
