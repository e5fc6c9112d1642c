/* Arms, legs and fingers. */
#include "base/memory.h"
#include "rig/survey.h"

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
static int first_with(const Survey *survey, JointPath path, int from, JointRole role)
{
    for (int i = from; i < path.count; i++) {
        const JointLabel *label = &survey->labels[path.joints[i]];
        if (label->role == role && !label->is_helper)
            return i;
    }
    return -1;
}

/* The upper and lower bones are the longest two in a row. */
static int upper_by_length(const Survey *survey, JointPath path)
{
    int best = 0;
    float longest = 0;
    for (int i = 0; i + 2 < path.count; i++) {
        float size = survey_distance(survey, path.joints[i], path.joints[i + 1]) *
                     survey_distance(survey, path.joints[i + 1], path.joints[i + 2]);
        if (size > longest) {
            longest = size;
            best = i;
        }
    }
    return best;
}

static int find_upper(const Survey *survey, const LimbWords *words, JointPath path)
{
    int named = first_with(survey, path, 0, words->upper);
    int lower = first_with(survey, path, 0, words->lower);
    int plain = first_with(survey, path, 0, words->any);
    if (named >= 0)
        return named;
    if (lower > 0)
        return plain >= 0 && plain < lower ? plain : lower - 1;
    return upper_by_length(survey, path);
}

/* The first joint after `above` with either role, else the very next. */
static int find_next(const Survey *survey, JointPath path, int above, JointRole role,
                     JointRole other)
{
    int found = first_with(survey, path, above + 1, role);
    if (found < 0)
        found = first_with(survey, path, above + 1, other);
    return found < 0 ? above + 1 : found;
}

static int joint_at(JointPath path, int place)
{
    return place >= 0 && place < path.count ? path.joints[place] : -1;
}

void survey_assign_limb(Survey *survey, int part, JointPath path)
{
    const LimbWords *words = words_of(part);
    int upper = find_upper(survey, words, path);
    int lower = find_next(survey, path, upper, words->lower, words->any);
    int end = find_next(survey, path, lower, words->end, words->other_end);
    int side = side_of(part), bone = bone_on(side, words->upper_bone);
    survey_assign(survey, bone, joint_at(path, upper));
    survey_assign(survey, bone + 1, joint_at(path, lower));
    survey_assign(survey, bone + 2, joint_at(path, end));
    if (words == &ARM)
        survey_assign(survey, bone - 1, joint_at(path, upper > 0 ? 0 : -1));
    else
        survey_assign(survey, bone + 3,
                      joint_at(path, find_next(survey, path, end, ROLE_TOES, ROLE_TOES)));
}

static bool is_of_limb(const Survey *survey, int joint, int part)
{
    const JointLabel *label = &survey->labels[joint];
    return label->side == side_of(part) && label->role >= words_of(part)->first &&
           label->role <= words_of(part)->last;
}

/* The longest line of joints named for the limb. One that deforms beats any that does not. */
static JointPath find_limb(const Survey *survey, int part)
{
    const Skeleton *skeleton = survey->skeleton;
    int *scores = ARENA_NEW(survey->arena, int, skeleton->joint_count);
    int *tops = ARENA_NEW(survey->arena, int, skeleton->joint_count), best = -1;
    for (int joint = 0; joint < skeleton->joint_count; joint++) {
        int parent = skeleton->parents[joint];
        scores[joint] = parent < 0 ? 0 : scores[parent];
        tops[joint] = scores[joint] ? tops[parent] : joint;
        if (!survey_is_candidate(survey, joint) || !is_of_limb(survey, joint, part))
            continue;
        bool further = parent < 0 || survey->labels[parent].role != survey->labels[joint].role;
        scores[joint] += (survey->labels[joint].deforms ? 100 : 1) * (further ? 3 : 1);
        if (best < 0 || scores[joint] > scores[best])
            best = joint;
    }
    if (best < 0)
        return (JointPath){0};
    int top = tops[best];
    while (survey->labels[best].deforms && !survey->labels[top].deforms)
        top = hierarchy_path(survey->arena, skeleton, top, best).joints[0];
    return hierarchy_path(survey->arena, skeleton, skeleton->parents[top], best);
}

/* Rigs made for IK often have a foot or a hand that hangs from the root. */
static void find_loose_ends(Survey *survey, int part)
{
    const LimbWords *words = words_of(part);
    BodySide side = side_of(part);
    int upper = bone_on(side, words->upper_bone);
    if (survey->bones[upper + 1] < 0)
        return;
    if (survey->bones[upper + 2] < 0)
        survey_assign(survey, upper + 2, survey_find_role(survey, -1, words->end, side));
    int end = survey->bones[upper + 2];
    if (words == &LEG && end >= 0 && survey->bones[upper + 3] < 0)
        survey_assign(survey, upper + 3, survey_find_role(survey, end, ROLE_TOES, side));
    if (words == &ARM && survey->bones[upper - 1] < 0) {
        int shoulder = survey_find_role(survey, -1, ROLE_SHOULDER, side);
        if (shoulder >= 0 && shoulder != survey->bones[upper] && survey->labels[shoulder].deforms)
            survey_assign(survey, upper - 1, shoulder);
    }
}

void survey_limbs_by_name(Survey *survey)
{
    for (int part = PART_LEFT_ARM; part < BODY_PART_COUNT; part++) {
        JointPath path = find_limb(survey, part);
        if (path.count >= 2)
            survey_assign_limb(survey, part, path);
        find_loose_ends(survey, part);
    }
}

/* The bone furthest in a direction, of those on the side of the body that it leans to. */
static int outermost(const Survey *survey, Vec3 direction)
{
    int best = -1;
    float furthest = -INFINITY;
    for (int joint = 0; joint < survey->skeleton->joint_count; joint++) {
        Vec3 at = survey->rest[joint].position;
        float reach = glms_vec3_dot(at, direction);
        if (survey->is_bone[joint] && at.x * direction.x > 1e-6f && reach > furthest) {
            furthest = reach;
            best = joint;
        }
    }
    return best;
}

/* The paths to the outermost bones on the left and right, if they are mirror images. */
static bool find_pair(const Survey *survey, Vec3 direction, JointPath pair[2])
{
    int left = outermost(survey, direction);
    int right = outermost(survey, VEC3(-direction.x, direction.y, 0));
    if (left < 0 || right < 0)
        return false;
    int fork = hierarchy_common_ancestor(survey->skeleton, left, right);
    pair[0] = hierarchy_path(survey->arena, survey->skeleton, fork, left);
    pair[1] = hierarchy_path(survey->arena, survey->skeleton, fork, right);
    Vec3 image = glms_vec3_mul(survey->rest[left].position, VEC3(-1, 1, 1));
    return fork >= 0 && pair[0].count >= 3 && pair[0].count == pair[1].count &&
           glms_vec3_distance(image, survey->rest[right].position) <
               0.1f * survey_distance(survey, fork, left);
}

static bool find_limbs_by_shape(Survey *survey)
{
    JointPath arms[2], legs[2];
    if (!find_pair(survey, VEC3(1, 0.2f, 0), arms) || !find_pair(survey, VEC3(0.1f, -1, 0), legs) ||
        hierarchy_is_within(survey->skeleton, arms[0].joints[0], legs[0].joints[0]))
        return false;
    /* Feet point forward, and so tell left from right. */
    float ahead = survey->rest[legs[0].joints[legs[0].count - 1]].position.z -
                  survey->rest[legs[0].joints[legs[0].count - 2]].position.z;
    int left = legs[0].count > 3 && ahead < 0;
    for (int side = 0; side < 2; side++) {
        survey_assign_limb(survey, PART_LEFT_ARM + side, arms[side ^ left]);
        survey_assign_limb(survey, PART_LEFT_LEG + side, legs[side ^ left]);
    }
    return true;
}

void survey_limbs_by_shape(Survey *survey)
{
    for (int part = PART_LEFT_ARM; part < BODY_PART_COUNT; part++) {
        int upper = bone_on(side_of(part), words_of(part)->upper_bone);
        if (survey->bones[upper] >= 0 && !survey->settled[upper])
            return;
    }
    if (find_limbs_by_shape(survey))
        return;
    /* The rest may be a pose, or no pose at all. A T-pose may open the first clip. */
    const Transform *first_choice = survey->rest;
    const Row *poses[] = {survey->skeleton->rest, survey_zero_pose(survey, -1),
                          survey->spec->clips.count ? survey_first_frame(survey, 0) : NULL};
    for (int i = 0; i < COUNT_OF(poses) && poses[i]; i++) {
        survey->rest = survey_place(survey, poses[i]);
        if (find_limbs_by_shape(survey))
            return;
    }
    survey->rest = first_choice;
}

void survey_fingers(Survey *survey)
{
    for (int index = 0; index < 2 * FINGERS; index++) {
        int side = index / FINGERS, finger = index % FINGERS;
        int above = survey->bones[bone_on(side, BONE_HAND)];
        if (above < 0)
            above = survey->bones[bone_on(side, BONE_LOWER_ARM)];
        for (int segment = 0; segment < FINGER_BONES && above >= 0; segment++) {
            int bone = finger_bone(side, finger, segment);
            survey_assign(survey, bone, survey_find_role(survey, above, ROLE_THUMB + finger, side));
            above = survey->bones[bone];
        }
    }
}
