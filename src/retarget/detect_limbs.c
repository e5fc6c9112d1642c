/* Detects an avatar's arms, legs and fingers. */
#include "base/memory.h"
#include "retarget/detection.h"

/* The words for one kind of limb. */
typedef struct {
    int upper_bone;
    JointRole first, link, upper, any, lower, other_end, end, last;
} LimbWords;

static const LimbWords ARM = {BONE_UPPER_ARM, ROLE_COLLAR, ROLE_SHOULDER, ROLE_UPPER_ARM, ROLE_ARM,
                              ROLE_LOWER_ARM, ROLE_WRIST,  ROLE_HAND,     ROLE_HAND};
static const LimbWords LEG = {BONE_UPPER_LEG, ROLE_HIP,  ROLE_HIP,  ROLE_UPPER_LEG, ROLE_LEG,
                              ROLE_LOWER_LEG, ROLE_FOOT, ROLE_FOOT, ROLE_TOES};

static const LimbWords *words_of(int part)
{
    return part < PART_LEFT_LEG ? &ARM : &LEG;
}

static BodySide side_of(int part)
{
    return (part - PART_LEFT_ARM) % 2 ? SIDE_RIGHT : SIDE_LEFT;
}

/* These give a place along the path, or -1. */
static int first_with(const AvatarDetection *detection, JointPath path, int from, JointRole role)
{
    for (int i = from; i < path.count; i++) {
        const JointLabel *label = &detection->labels[path.joints[i]];
        if (label->role == role && !label->is_helper)
            return i;
    }
    return -1;
}

/* The upper and lower bones are the longest two in a row. */
static int upper_by_length(const AvatarDetection *detection, JointPath path)
{
    int best = 0;
    float longest = 0;
    for (int i = 0; i + 2 < path.count; i++) {
        float size = detection_distance(detection, path.joints[i], path.joints[i + 1]) *
                     detection_distance(detection, path.joints[i + 1], path.joints[i + 2]);
        if (size > longest) {
            longest = size;
            best = i;
        }
    }
    return best;
}

static int find_upper(const AvatarDetection *detection, const LimbWords *words, JointPath path)
{
    int named = first_with(detection, path, 0, words->upper);
    int lower = first_with(detection, path, 0, words->lower);
    int plain = first_with(detection, path, 0, words->any);
    if (named >= 0)
        return named;
    if (lower > 0)
        return plain >= 0 && plain < lower ? plain : lower - 1;
    return upper_by_length(detection, path);
}

/* The first joint after `above` with either role, else the very next. */
static int find_next(const AvatarDetection *detection, JointPath path, int above, JointRole role,
                     JointRole other)
{
    int found = first_with(detection, path, above + 1, role);
    if (found < 0)
        found = first_with(detection, path, above + 1, other);
    return found < 0 ? above + 1 : found;
}

static int joint_at(JointPath path, int place)
{
    return place >= 0 && place < path.count ? path.joints[place] : -1;
}

void detection_assign_limb(AvatarDetection *detection, int part, JointPath path)
{
    const LimbWords *words = words_of(part);
    int upper = find_upper(detection, words, path);
    int lower = find_next(detection, path, upper, words->lower, words->any);
    int end = find_next(detection, path, lower, words->end, words->other_end);
    int side = side_of(part), bone = bone_on(side, words->upper_bone);
    detection_assign(detection, bone, joint_at(path, upper));
    detection_assign(detection, bone + 1, joint_at(path, lower));
    detection_assign(detection, bone + 2, joint_at(path, end));
    if (words == &ARM)
        detection_assign(detection, bone - 1, joint_at(path, upper > 0 ? 0 : -1));
    else
        detection_assign(detection, bone + 3,
                         joint_at(path, find_next(detection, path, end, ROLE_TOES, ROLE_TOES)));
}

static bool is_of_limb(const AvatarDetection *detection, int joint, int part)
{
    const JointLabel *label = &detection->labels[joint];
    return label->side == side_of(part) && label->role >= words_of(part)->first &&
           label->role <= words_of(part)->last;
}

/* The longest line of joints named for the limb. One that deforms beats any that does not. */
static JointPath find_limb(const AvatarDetection *detection, int part)
{
    const Skeleton *skeleton = detection->skeleton;
    int *scores = ARENA_NEW(detection->arena, int, skeleton->joint_count);
    int *tops = ARENA_NEW(detection->arena, int, skeleton->joint_count), best = -1;
    for (int joint = 0; joint < skeleton->joint_count; joint++) {
        int parent = skeleton->parents[joint];
        scores[joint] = parent < 0 ? 0 : scores[parent];
        tops[joint] = scores[joint] ? tops[parent] : joint;
        if (!detection_is_candidate(detection, joint) || !is_of_limb(detection, joint, part))
            continue;
        bool further =
            parent < 0 || detection->labels[parent].role != detection->labels[joint].role;
        scores[joint] += (detection->labels[joint].deforms ? 100 : 1) * (further ? 3 : 1);
        if (best < 0 || scores[joint] > scores[best])
            best = joint;
    }
    if (best < 0)
        return (JointPath){0};
    int top = tops[best];
    while (detection->labels[best].deforms && !detection->labels[top].deforms)
        top = hierarchy_path(detection->arena, skeleton, top, best).joints[0];
    return hierarchy_path(detection->arena, skeleton, skeleton->parents[top], best);
}

/* Rigs made for IK often have a foot or a hand that hangs from the root. */
static void find_loose_ends(AvatarDetection *detection, int part)
{
    const LimbWords *words = words_of(part);
    BodySide side = side_of(part);
    int upper = bone_on(side, words->upper_bone);
    if (detection->bones[upper + 1] < 0)
        return;
    if (detection->bones[upper + 2] < 0)
        detection_assign(detection, upper + 2,
                         detection_find_role(detection, -1, words->end, side));
    int end = detection->bones[upper + 2];
    if (words == &LEG && end >= 0 && detection->bones[upper + 3] < 0)
        detection_assign(detection, upper + 3,
                         detection_find_role(detection, end, ROLE_TOES, side));
    if (words == &ARM && detection->bones[upper - 1] < 0) {
        int shoulder = detection_find_role(detection, -1, ROLE_SHOULDER, side);
        if (shoulder >= 0 && shoulder != detection->bones[upper] &&
            detection->labels[shoulder].deforms)
            detection_assign(detection, upper - 1, shoulder);
    }
}

void detection_limbs_by_name(AvatarDetection *detection)
{
    for (int part = PART_LEFT_ARM; part < BODY_PART_COUNT; part++) {
        JointPath path = find_limb(detection, part);
        if (path.count >= 2)
            detection_assign_limb(detection, part, path);
        find_loose_ends(detection, part);
    }
}

/* The bone furthest in a direction, of those on the side of the body that it leans to. */
static int outermost(const AvatarDetection *detection, Vec3 direction)
{
    int best = -1;
    float furthest = -INFINITY;
    for (int joint = 0; joint < detection->skeleton->joint_count; joint++) {
        Vec3 at = detection->rest[joint].position;
        float reach = glms_vec3_dot(at, direction);
        if (detection->is_bone[joint] && at.x * direction.x > 1e-6f && reach > furthest) {
            furthest = reach;
            best = joint;
        }
    }
    return best;
}

/* The paths to the outermost bones on the left and right, if they are mirror images. */
static bool find_pair(const AvatarDetection *detection, Vec3 direction, JointPath pair[2])
{
    int left = outermost(detection, direction);
    int right = outermost(detection, VEC3(-direction.x, direction.y, 0));
    if (left < 0 || right < 0)
        return false;
    int fork = hierarchy_common_ancestor(detection->skeleton, left, right);
    pair[0] = hierarchy_path(detection->arena, detection->skeleton, fork, left);
    pair[1] = hierarchy_path(detection->arena, detection->skeleton, fork, right);
    Vec3 image = glms_vec3_mul(detection->rest[left].position, VEC3(-1, 1, 1));
    return fork >= 0 && pair[0].count >= 3 && pair[0].count == pair[1].count &&
           glms_vec3_distance(image, detection->rest[right].position) <
               0.1f * detection_distance(detection, fork, left);
}

static bool find_limbs_by_shape(AvatarDetection *detection)
{
    JointPath arms[2], legs[2];
    if (!find_pair(detection, VEC3(1, 0.2f, 0), arms) ||
        !find_pair(detection, VEC3(0.1f, -1, 0), legs) ||
        hierarchy_is_within(detection->skeleton, arms[0].joints[0], legs[0].joints[0]))
        return false;
    /* Feet point forward, and so tell left from right. */
    float ahead = detection->rest[legs[0].joints[legs[0].count - 1]].position.z -
                  detection->rest[legs[0].joints[legs[0].count - 2]].position.z;
    int left = legs[0].count > 3 && ahead < 0;
    for (int side = 0; side < 2; side++) {
        detection_assign_limb(detection, PART_LEFT_ARM + side, arms[side ^ left]);
        detection_assign_limb(detection, PART_LEFT_LEG + side, legs[side ^ left]);
    }
    return true;
}

void detection_limbs_by_shape(AvatarDetection *detection)
{
    for (int part = PART_LEFT_ARM; part < BODY_PART_COUNT; part++) {
        int upper = bone_on(side_of(part), words_of(part)->upper_bone);
        if (detection->bones[upper] >= 0 && !detection->settled[upper])
            return;
    }
    if (find_limbs_by_shape(detection))
        return;
    /* The rest may be a pose, or no pose at all. A T-pose may open the first clip. */
    const Transform *first_choice = detection->rest;
    const Row *poses[] = {detection->skeleton->rest, detection_zero_pose(detection, -1),
                          detection->spec->clips.count ? detection_first_frame(detection, 0)
                                                       : NULL};
    for (int i = 0; i < COUNT_OF(poses) && poses[i]; i++) {
        detection->rest = detection_place(detection, poses[i]);
        if (find_limbs_by_shape(detection))
            return;
    }
    detection->rest = first_choice;
}

void detection_fingers(AvatarDetection *detection)
{
    for (int index = 0; index < 2 * FINGERS; index++) {
        int side = index / FINGERS, finger = index % FINGERS;
        int above = detection->bones[bone_on(side, BONE_HAND)];
        if (above < 0)
            above = detection->bones[bone_on(side, BONE_LOWER_ARM)];
        for (int segment = 0; segment < FINGER_BONES && above >= 0; segment++) {
            int bone = finger_bone(side, finger, segment);
            detection_assign(detection, bone,
                             detection_find_role(detection, above, ROLE_THUMB + finger, side));
            above = detection->bones[bone];
        }
    }
}
