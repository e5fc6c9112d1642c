#include "retarget/detection.h"

#include <string.h>

#include "base/memory.h"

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
