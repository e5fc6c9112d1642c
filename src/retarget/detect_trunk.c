/* Detects an avatar's torso and head, which lie where the limbs meet. */
#include "base/memory.h"
#include "math/rotations.h"
#include "retarget/detection.h"

int detection_find_role(const AvatarDetection *detection, int top, JointRole role, BodySide side)
{
    int best = -1, end = hierarchy_subtree_end(detection->skeleton, top);
    for (int joint = top + 1; joint < end; joint++) {
        const JointLabel *label = &detection->labels[joint];
        if (!detection_is_candidate(detection, joint) || label->role != role || label->side != side)
            continue;
        if (best < 0 || label->deforms > detection->labels[best].deforms)
            best = joint;
    }
    return best;
}

void detection_assign_torso(AvatarDetection *detection, JointPath path)
{
    int last = path.count - 1;
    detection_assign(detection, BONE_HIPS, path.joints[0]);
    detection_assign(detection, BONE_SPINE, last >= 1 ? path.joints[1] : -1);
    detection_assign(detection, BONE_CHEST, last >= 2 ? path.joints[(last + 2) / 2] : -1);
    detection_assign(detection, BONE_UPPER_CHEST, last >= 3 ? path.joints[last] : -1);
}

static JointRole role_of(const AvatarDetection *detection, int joint)
{
    return joint < 0 ? ROLE_NONE : detection->labels[joint].role;
}

/* The joint that a pair of limbs hangs from, or -1. */
static int fork_of(const AvatarDetection *detection, int left_bone)
{
    int left = detection->bones[left_bone],
        right = detection->bones[bone_on(SIDE_RIGHT, left_bone)];
    if (left >= 0 && right >= 0)
        return hierarchy_common_ancestor(detection->skeleton, left, right);
    int joint = MAX(left, right);
    while (joint >= 0 && (joint == MAX(left, right) || detection->labels[joint].side != SIDE_NONE))
        joint = detection->skeleton->parents[joint];
    return joint;
}

static bool has_pair(const AvatarDetection *detection, int left_bone)
{
    return detection->bones[left_bone] >= 0 &&
           detection->bones[bone_on(SIDE_RIGHT, left_bone)] >= 0;
}

static Vec3 middle_in(const AvatarDetection *detection, const Transform *placed, int left_bone)
{
    return glms_vec3_center(placed[detection->bones[left_bone]].position,
                            placed[detection->bones[bone_on(SIDE_RIGHT, left_bone)]].position);
}

static Vec3 middle_of(const AvatarDetection *detection, int left_bone)
{
    return middle_in(detection, detection->rest, left_bone);
}

static int named_hips(const AvatarDetection *detection)
{
    int pelvis = detection_find_role(detection, -1, ROLE_PELVIS, SIDE_NONE);
    int spine = detection_find_role(detection, -1, ROLE_SPINE, SIDE_NONE);
    bool spine_wins = pelvis < 0 || (spine >= 0 && detection->labels[spine].deforms >
                                                       detection->labels[pelvis].deforms);
    return spine_wins ? spine : pelvis;
}

static int find_hips(const AvatarDetection *detection)
{
    int named = named_hips(detection), fork = fork_of(detection, BONE_UPPER_LEG);
    int chest = fork_of(detection, BONE_UPPER_ARM);
    if (fork < 0)
        return named;
    if (named >= 0 && detection->labels[named].deforms)
        return named;
    if (chest >= 0)
        fork = hierarchy_common_ancestor(detection->skeleton, fork, chest);
    if (fork < 0)
        return named;
    /* 3ds Max hangs the thighs from the first bone of the spine. */
    if (role_of(detection, fork) == ROLE_SPINE &&
        role_of(detection, detection->skeleton->parents[fork]) == ROLE_PELVIS)
        return detection->skeleton->parents[fork];
    if (named < 0 || !has_pair(detection, BONE_UPPER_LEG) || !has_pair(detection, BONE_LOWER_LEG))
        return fork;
    Vec3 thighs = middle_of(detection, BONE_UPPER_LEG);
    bool far_off = glms_vec3_distance(detection->rest[fork].position, thighs) >
                   detection_distance(detection, detection->bones[BONE_UPPER_LEG],
                                      detection->bones[BONE_LOWER_LEG]);
    return far_off ? named : fork;
}

/* Follows the bones named for the spine and neck as far as they go. */
static int end_of_spine(const AvatarDetection *detection, int joint)
{
    for (;;) {
        int next = detection_find_role(detection, joint, ROLE_SPINE, SIDE_NONE);
        next = next >= 0 ? next : detection_find_role(detection, joint, ROLE_NECK, SIDE_NONE);
        if (next < 0)
            return joint;
        joint = next;
    }
}

/* With no names to go by: the second joint on the way to the top of the body. */
static int highest_above(const AvatarDetection *detection, int chest)
{
    int best = chest, end = hierarchy_subtree_end(detection->skeleton, chest);
    float width = detection_distance(detection, detection->bones[BONE_UPPER_ARM],
                                     detection->bones[bone_on(SIDE_RIGHT, BONE_UPPER_ARM)]);
    for (int joint = chest + 1; joint < end; joint++) {
        Vec3 at = detection->rest[joint].position;
        if (detection_is_candidate(detection, joint) && at.y > detection->rest[best].position.y &&
            fabsf(at.x - detection->rest[chest].position.x) < 0.1f * width)
            best = joint;
    }
    JointPath path = hierarchy_path(detection->arena, detection->skeleton, chest, best);
    return path.count ? path.joints[MIN(path.count - 1, 1)] : -1;
}

static int find_head(const AvatarDetection *detection, int hips, int chest)
{
    int named = detection_find_role(detection, hips, ROLE_HEAD, SIDE_NONE);
    if (named >= 0)
        return named;
    int end = end_of_spine(detection, chest < 0 ? hips : chest);
    if (end != chest && end != hips && (chest >= 0 || has_pair(detection, BONE_UPPER_ARM)))
        return end;
    return chest >= 0 && has_pair(detection, BONE_UPPER_ARM) ? highest_above(detection, chest) : -1;
}

/* For arms that do not hang from the spine: its last joint that is not above the shoulders. */
static int chest_by_height(const AvatarDetection *detection, int hips, int head)
{
    JointPath spine = hierarchy_path(detection->arena, detection->skeleton, hips, head);
    int chest = hips;
    for (int i = 0; i + 1 < spine.count && role_of(detection, spine.joints[i]) != ROLE_NECK; i++) {
        Vec3 base = detection->rest[hips].position;
        if (has_pair(detection, BONE_UPPER_ARM) &&
            detection_distance(detection, hips, spine.joints[i]) >
                glms_vec3_distance(base, middle_of(detection, BONE_UPPER_ARM)))
            break;
        chest = spine.joints[i];
    }
    return chest;
}

/* The fork of the arms, unless that is the neck, as in 3ds Max, or is not on the spine. */
static int find_chest(const AvatarDetection *detection, int hips)
{
    int chest = fork_of(detection, BONE_UPPER_ARM);
    while (role_of(detection, chest) == ROLE_NECK)
        chest = detection->skeleton->parents[chest];
    return chest != hips && hierarchy_is_within(detection->skeleton, chest, hips) ? chest : -1;
}

static void assign_head(AvatarDetection *detection, int chest, int head)
{
    JointPath neck = hierarchy_path(detection->arena, detection->skeleton, chest, head);
    detection_assign(detection, BONE_NECK, neck.count > 1 ? neck.joints[0] : -1);
    detection_assign(detection, BONE_JAW,
                     detection_find_role(detection, head, ROLE_JAW, SIDE_NONE));
    for (int side = 0; side < 2; side++)
        detection_assign(detection, bone_on(side, BONE_EYE),
                         detection_find_role(detection, head, ROLE_EYE, side));
}

typedef enum { ON_TWO_LEGS, ON_ALL_FOURS, ON_NEITHER } Posture;

static Posture posture_in(const AvatarDetection *detection, const Row *pose)
{
    const Transform *placed = detection_place(detection, pose);
    Vec3 thighs = middle_in(detection, placed, BONE_UPPER_LEG);
    Vec3 arms = middle_in(detection, placed, BONE_UPPER_ARM);
    Vec3 up = vec3_unit(glms_vec3_sub(thighs, middle_in(detection, placed, BONE_FOOT)));
    Vec3 up_arms = vec3_unit(glms_vec3_sub(arms, middle_in(detection, placed, BONE_HAND)));
    float rise = glms_vec3_dot(up, vec3_unit(glms_vec3_sub(arms, thighs)));
    if (rise > 0.9f)
        return ON_TWO_LEGS;
    return rise > -0.7f && rise < 0.4f && glms_vec3_dot(up, up_arms) > 0.7f ? ON_ALL_FOURS
                                                                            : ON_NEITHER;
}

/* A human may be saved in a crawl, so without a bind pose the clips must agree. */
static bool is_quadruped(AvatarDetection *detection)
{
    const Row *bind = detection->spec->binds[0];
    if (posture_in(detection, bind ? bind : detection->skeleton->rest) != ON_ALL_FOURS)
        return false;
    if (bind)
        return true;
    int counts[ON_NEITHER + 1] = {0}, frame_count = detection_frames(detection);
    for (int frame = 0; frame < frame_count; frame++)
        counts[posture_in(detection, detection->frames[frame])]++;
    return counts[ON_TWO_LEGS] == 0 && 4 * counts[ON_ALL_FOURS] >= frame_count &&
           posture_in(detection, detection_zero_pose(detection, detection->bones[BONE_HIPS])) !=
               ON_TWO_LEGS;
}

/* Forelegs are often named as arms, but a human's arm swing would do them no good. */
static void drop_forelegs(AvatarDetection *detection)
{
    static const int needed[] = {BONE_UPPER_LEG, BONE_FOOT, BONE_UPPER_ARM, BONE_HAND};
    for (int i = 0; i < COUNT_OF(needed); i++) {
        if (!has_pair(detection, needed[i]) || detection->settled[needed[i]])
            return;
    }
    detection->on_all_fours = is_quadruped(detection);
    for (int bone = BONE_SHOULDER; bone <= BONE_HAND && detection->on_all_fours; bone++) {
        detection_assign(detection, bone, -1);
        detection_assign(detection, bone_on(SIDE_RIGHT, bone), -1);
    }
}

void detection_trunk(AvatarDetection *detection)
{
    detection_assign(detection, BONE_HIPS, find_hips(detection));
    int hips = detection->bones[BONE_HIPS], chest = hips < 0 ? -1 : find_chest(detection, hips);
    detection_assign(detection, BONE_HEAD, find_head(detection, hips, chest));
    int head = detection->bones[BONE_HEAD];
    if (hips < 0)
        return;
    if (chest < 0)
        chest = head < 0 ? end_of_spine(detection, hips) : chest_by_height(detection, hips, head);
    int above = detection->skeleton->parents[hips];
    detection_assign_torso(detection,
                           hierarchy_path(detection->arena, detection->skeleton, above, chest));
    if (head >= 0)
        assign_head(detection, chest, head);
    drop_forelegs(detection);
}
