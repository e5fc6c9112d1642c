#include "retarget/avatar.h"

#include <string.h>

#include "base/memory.h"
#include "retarget/detection.h"

void detection_assign(AvatarDetection *detection, int bone, int joint)
{
    if (detection->settled[bone] && !detection->overriding)
        return;
    for (int other = 0; other < HUMAN_BONE_COUNT && !detection->overriding; other++) {
        if (other != bone && detection->bones[other] == joint)
            joint = -1;
    }
    detection->bones[bone] = joint;
    detection->settled[bone] = detection->overriding;
}

int avatar_find_chain(const Avatar *avatar, const char *name)
{
    for (int i = 0; i < avatar->chain_count; i++) {
        if (avatar->chains[i].count > 0 && strcmp(avatar->chains[i].name, name) == 0)
            return i;
    }
    return -1;
}

int avatar_bone_above(const Avatar *avatar, int bone)
{
    do
        bone = human_bone_parent(bone);
    while (bone >= 0 && avatar->bones[bone] < 0);
    return bone;
}

bool avatar_is_detached(const Avatar *avatar, int bone)
{
    int above = avatar_bone_above(avatar, bone);
    return avatar->bones[bone] >= 0 && above >= 0 &&
           !hierarchy_is_within(avatar->skeleton, avatar->bones[bone], avatar->bones[above]);
}

bool avatar_is_humanoid(const Avatar *avatar)
{
    for (int part = 0; part < BODY_PART_COUNT; part++) {
        if (avatar->chains[part].count == 0 && !avatar->waived[part])
            return false;
    }
    return true;
}

bool avatar_is_biped(const Avatar *avatar)
{
    const AvatarChain *parts = avatar->chains;
    return avatar->bones[BONE_HIPS] >= 0 && avatar_bone_above(avatar, BONE_JAW) != BONE_HIPS &&
           parts[PART_LEFT_LEG].count && parts[PART_RIGHT_LEG].count &&
           (parts[PART_LEFT_ARM].count || parts[PART_RIGHT_ARM].count);
}

/* The joints from a part's main bone to its first and last, as far as they hang together. */
static AvatarChain link_part(Arena *arena, const Avatar *avatar, int index)
{
    HumanPart part = human_part(index);
    bool is_limb = index >= PART_LEFT_ARM && index < BODY_PART_COUNT;
    bool has_prefix = index == PART_HEAD || index == PART_LEFT_ARM || index == PART_RIGHT_ARM;
    int chief = part.first + has_prefix, first = avatar->bones[chief], last = first;
    if (first < 0 || (is_limb && avatar->bones[chief + 1] < 0))
        return (AvatarChain){part.name, NULL, 0};
    if (has_prefix && avatar->bones[part.first] >= 0 && !avatar_is_detached(avatar, chief))
        first = avatar->bones[part.first];
    for (int bone = chief + 1; bone <= part.last && !avatar_is_detached(avatar, bone); bone++)
        last = MAX(last, avatar->bones[bone]);
    const Skeleton *skeleton = avatar->skeleton;
    JointPath path = hierarchy_path(arena, skeleton, skeleton->parents[first], last);
    return (AvatarChain){part.name, path.joints, path.count};
}

static const char *why_detached(Arena *arena, const Avatar *avatar, int bone)
{
    const char *const *names = avatar->skeleton->joints.items;
    return arena_format(arena, "'%s' is not below '%s', so it is no link of that chain",
                        names[avatar->bones[bone]],
                        names[avatar->bones[avatar_bone_above(avatar, bone)]]);
}

static bool is_limb_end(int bone)
{
    int left = MIN(bone, human_bone_opposite(bone));
    return left == BONE_HAND || left == BONE_FOOT;
}

static void list_gaps(const AvatarDetection *detection, Avatar *avatar)
{
    AvatarGap *gaps = ARENA_NEW(detection->arena, AvatarGap, BODY_PART_COUNT + HUMAN_BONE_COUNT);
    int count = 0;
    for (int part = 0; part < BODY_PART_COUNT; part++) {
        bool foreleg = detection->on_all_fours && (part == PART_LEFT_ARM || part == PART_RIGHT_ARM);
        if (avatar->chains[part].count == 0 && !avatar->waived[part])
            gaps[count++] = (AvatarGap){human_part(part).name,
                                        foreleg ? "the body stands on it, as on a foreleg"
                                                : "no joints are named or shaped like it"};
    }
    for (int bone = 0; bone < HUMAN_BONE_COUNT; bone++) {
        if (avatar_is_detached(avatar, bone))
            gaps[count++] =
                (AvatarGap){human_bone_name(bone), why_detached(detection->arena, avatar, bone)};
        else if (is_limb_end(bone) && avatar->bones[bone] < 0 && avatar->bones[bone - 1] >= 0 &&
                 !detection->settled[bone])
            gaps[count++] = (AvatarGap){human_bone_name(bone), "the limb has no joint for it"};
    }
    avatar->gaps = gaps;
    avatar->gap_count = count;
}

static AvatarDetection start_detection(Arena *arena, const AvatarSpec *spec, Avatar *avatar)
{
    const Skeleton *skeleton = spec->skeleton;
    JointLabel *labels = ARENA_NEW(arena, JointLabel, skeleton->joint_count);
    for (int joint = 0; joint < skeleton->joint_count; joint++)
        labels[joint] = label_read(arena, skeleton->joints.items[joint]);
    for (int bone = 0; bone < HUMAN_BONE_COUNT; bone++)
        avatar->bones[bone] = -1;
    avatar->skeleton = skeleton;
    avatar->labels = labels;
    AvatarDetection detection = {.arena = arena,
                                 .skeleton = skeleton,
                                 .is_bone = spec->is_bone,
                                 .labels = labels,
                                 .spec = spec,
                                 .to_y_up = spec->z_up ? quat_normalize((Quat){{-1, 0, 0, 1}})
                                                       : QUAT_IDENTITY,
                                 .bones = avatar->bones};
    detection.rest = detection_place(&detection, detection_upright_bind(&detection));
    return detection;
}

static void find_bones(AvatarDetection *detection, const int *declared)
{
    if (declared) {
        for (int bone = 0; bone < HUMAN_BONE_COUNT; bone++)
            detection_assign(detection, bone, declared[bone]);
        return;
    }
    detection_limbs_by_name(detection);
    detection_limbs_by_shape(detection);
    detection_trunk(detection);
    detection_fingers(detection);
}

const Avatar *avatar_build(Arena *arena, const AvatarSpec *spec, Error *err)
{
    Avatar *avatar = ARENA_NEW(arena, Avatar, 1);
    AvatarChain *chains = ARENA_NEW(arena, AvatarChain, HUMAN_PART_COUNT + spec->overrides.count);
    avatar->chains = chains;
    avatar->chain_count = HUMAN_PART_COUNT;
    AvatarDetection detection = start_detection(arena, spec, avatar);
    if (!detection_override(&detection, spec->overrides, avatar, chains, err))
        return NULL;
    find_bones(&detection, spec->declared);
    for (int part = 0; part < HUMAN_PART_COUNT; part++)
        chains[part] = link_part(arena, avatar, part);
    list_gaps(&detection, avatar);
    detection_standing(&detection, avatar);
    detection_pose(&detection, avatar);
    return avatar;
}

Transform avatar_parent(const Avatar *avatar, const Transform *placed, int joint)
{
    int parent = avatar->skeleton->parents[joint];
    if (parent >= 0)
        return placed[parent];
    return (Transform){VEC3(0, 0, 0), quat_inverse(avatar->facing), VEC3(1, 1, 1)};
}

Vec3 avatar_stretch(const Avatar *avatar, const Row *pose, int joint, Quat frame)
{
    Vec3 now = pose_joint(pose, joint).scale,
         usual = pose_joint(avatar->skeleton->rest, joint).scale;
    Vec3 stretch = VEC3(1, 1, 1);
    for (int axis = 0; axis < 3; axis++) {
        Vec3 along = quat_rotate(frame, VEC3(axis == 0, axis == 1, axis == 2));
        for (int i = 0; i < 3; i++) {
            if (usual.raw[i] != 0)
                stretch.raw[axis] += along.raw[i] * along.raw[i] * (now.raw[i] / usual.raw[i] - 1);
        }
    }
    return stretch;
}

void avatar_place(const Avatar *avatar, const Row *pose, Transform *placed)
{
    hierarchy_place(avatar->skeleton, pose, quat_inverse(avatar->facing), placed);
}
