/* Applies the user's own mapping of an avatar's bones and parts. Detection fills in the others. */
#include <string.h>

#include "base/memory.h"
#include "retarget/detection.h"

static int find_bone(const char *name)
{
    for (int bone = 0; bone < HUMAN_BONE_COUNT; bone++) {
        if (strcmp(name, human_bone_name(bone)) == 0)
            return bone;
    }
    return -1;
}

static int find_part(const char *name)
{
    for (int part = 0; part < HUMAN_PART_COUNT; part++) {
        if (strcmp(name, human_part(part).name) == 0)
            return part;
    }
    return -1;
}

static bool report_unknown(const char *name, Error *err)
{
    const char *known[HUMAN_BONE_COUNT + HUMAN_PART_COUNT];
    for (int i = 0; i < COUNT_OF(known); i++)
        known[i] =
            i < HUMAN_BONE_COUNT ? human_bone_name(i) : human_part(i - HUMAN_BONE_COUNT).name;
    return names_report(known, COUNT_OF(known), "bone or part", name, err);
}

static bool find_joints(const AvatarDetection *detection, const AvatarEntry *entry,
                        JointPath *listed, Error *err)
{
    *listed = (JointPath){ARENA_NEW(detection->arena, int, entry->joint_count), entry->joint_count};
    for (int i = 0; i < listed->count; i++) {
        int joint = names_require(&detection->skeleton->joints, "joint", entry->joints[i], err);
        if (joint < 0)
            return FAIL_IN(err, "%.100s: ", entry->name);
        listed->joints[i] = joint;
        if (i > 0 && !hierarchy_is_within(detection->skeleton, detection->skeleton->parents[joint],
                                          listed->joints[i - 1]))
            return FAIL(err, "%.100s: '%.200s' is not below '%.200s'; list a chain from its root",
                        entry->name, entry->joints[i], entry->joints[i - 1]);
    }
    return true;
}

static JointPath fill_in(const AvatarDetection *detection, JointPath listed)
{
    return hierarchy_path(detection->arena, detection->skeleton,
                          detection->skeleton->parents[listed.joints[0]],
                          listed.joints[listed.count - 1]);
}

static void assign_in_order(AvatarDetection *detection, int first, int last, JointPath path)
{
    for (int i = 0; i < path.count && first + i <= last; i++)
        detection_assign(detection, first + i, path.joints[i]);
}

/* Three or four joints of a limb are its very bones. Any other list is a path to follow. */
static void assign_part(AvatarDetection *detection, int index, JointPath listed)
{
    HumanPart part = human_part(index);
    JointPath path = fill_in(detection, listed);
    bool is_arm = index == PART_LEFT_ARM || index == PART_RIGHT_ARM;
    if (index == PART_TORSO) {
        detection_assign_torso(detection, path);
    } else if (index == PART_HEAD) {
        detection_assign(detection, BONE_NECK, path.count > 1 ? path.joints[0] : -1);
        detection_assign(detection, BONE_HEAD, path.joints[path.count - 1]);
    } else if (index >= BODY_PART_COUNT) {
        assign_in_order(detection, part.first, part.last, listed.count >= 3 ? listed : path);
    } else if (listed.count == 3 || listed.count == 4) {
        assign_in_order(detection, part.first + (is_arm && listed.count == 3), part.last, listed);
    } else {
        detection_assign_limb(detection, index, path);
    }
}

static bool override_part(AvatarDetection *detection, const AvatarEntry *entry, Avatar *avatar,
                          AvatarChain *chains, Error *err)
{
    JointPath listed;
    if (!find_joints(detection, entry, &listed, err))
        return false;
    int part = find_part(entry->name);
    if (part < 0 && (listed.count == 0 || find_bone(entry->name) >= 0))
        return listed.count ? FAIL(err, "%s is a bone, so it takes one joint", entry->name)
                            : report_unknown(entry->name, err);
    if (part < 0) {
        JointPath path = fill_in(detection, listed);
        chains[avatar->chain_count++] =
            (AvatarChain){arena_text(detection->arena, entry->name), path.joints, path.count};
        return true;
    }
    for (int bone = human_part(part).first; bone <= human_part(part).last; bone++)
        detection_assign(detection, bone, -1);
    if (listed.count > 0)
        assign_part(detection, part, listed);
    else if (part < BODY_PART_COUNT)
        avatar->waived[part] = true;
    return true;
}

static bool override_bone(AvatarDetection *detection, const AvatarEntry *entry, Error *err)
{
    int bone = find_bone(entry->name);
    if (bone < 0 && find_part(entry->name) >= 0)
        return FAIL(err, "%s is a part, so it takes a list of joints from its root to its tip",
                    entry->name);
    if (bone < 0)
        return report_unknown(entry->name, err);
    JointPath listed;
    if (!find_joints(detection, entry, &listed, err))
        return false;
    detection_assign(detection, bone, listed.count ? listed.joints[0] : -1);
    return true;
}

static bool check_distinct(const AvatarDetection *detection, Error *err)
{
    for (int bone = 0; bone < HUMAN_BONE_COUNT; bone++) {
        int joint = detection->bones[bone];
        for (int other = 0; other < bone && joint >= 0; other++) {
            if (detection->bones[other] == joint)
                return FAIL(err, "'%.200s' cannot be both %s and %s",
                            detection->skeleton->joints.items[joint], human_bone_name(other),
                            human_bone_name(bone));
        }
    }
    return true;
}

static bool is_part_entry(const AvatarEntry *entry)
{
    return entry->is_chain || (entry->joint_count == 0 && find_part(entry->name) >= 0);
}

bool detection_override(AvatarDetection *detection, AvatarEntries entries, Avatar *avatar,
                        AvatarChain *chains, Error *err)
{
    detection->overriding = true;
    /* Single bones come last, so that one can amend a part. */
    for (int i = 0; i < entries.count; i++) {
        if (is_part_entry(&entries.items[i]) &&
            !override_part(detection, &entries.items[i], avatar, chains, err))
            return false;
    }
    for (int i = 0; i < entries.count; i++) {
        if (!is_part_entry(&entries.items[i]) && !override_bone(detection, &entries.items[i], err))
            return false;
    }
    detection->overriding = false;
    return check_distinct(detection, err);
}
