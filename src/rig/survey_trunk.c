/* The torso and the head, which lie where the limbs meet. */
#include "base/memory.h"
#include "math/rotations.h"
#include "rig/survey.h"

int survey_find_role(const Survey *survey, int top, JointRole role, BodySide side)
{
    int best = -1, end = hierarchy_subtree_end(survey->skeleton, top);
    for (int joint = top + 1; joint < end; joint++) {
        const JointLabel *label = &survey->labels[joint];
        if (!survey_is_candidate(survey, joint) || label->role != role || label->side != side)
            continue;
        if (best < 0 || label->deforms > survey->labels[best].deforms)
            best = joint;
    }
    return best;
}

void survey_assign_torso(Survey *survey, JointPath path)
{
    int last = path.count - 1;
    survey_assign(survey, BONE_HIPS, path.joints[0]);
    survey_assign(survey, BONE_SPINE, last >= 1 ? path.joints[1] : -1);
    survey_assign(survey, BONE_CHEST, last >= 2 ? path.joints[(last + 2) / 2] : -1);
    survey_assign(survey, BONE_UPPER_CHEST, last >= 3 ? path.joints[last] : -1);
}

static JointRole role_of(const Survey *survey, int joint)
{
    return joint < 0 ? ROLE_NONE : survey->labels[joint].role;
}

/* The joint that a pair of limbs hangs from, or -1. */
static int fork_of(const Survey *survey, int left_bone)
{
    int left = survey->bones[left_bone], right = survey->bones[bone_on(SIDE_RIGHT, left_bone)];
    if (left >= 0 && right >= 0)
        return hierarchy_common_ancestor(survey->skeleton, left, right);
    int joint = MAX(left, right);
    while (joint >= 0 && (joint == MAX(left, right) || survey->labels[joint].side != SIDE_NONE))
        joint = survey->skeleton->parents[joint];
    return joint;
}

static bool has_pair(const Survey *survey, int left_bone)
{
    return survey->bones[left_bone] >= 0 && survey->bones[bone_on(SIDE_RIGHT, left_bone)] >= 0;
}

static Vec3 middle_in(const Survey *survey, const Transform *placed, int left_bone)
{
    return glms_vec3_center(placed[survey->bones[left_bone]].position,
                            placed[survey->bones[bone_on(SIDE_RIGHT, left_bone)]].position);
}

static Vec3 middle_of(const Survey *survey, int left_bone)
{
    return middle_in(survey, survey->rest, left_bone);
}

static int named_hips(const Survey *survey)
{
    int pelvis = survey_find_role(survey, -1, ROLE_PELVIS, SIDE_NONE);
    int spine = survey_find_role(survey, -1, ROLE_SPINE, SIDE_NONE);
    bool spine_wins = pelvis < 0 || (spine >= 0 && survey->labels[spine].deforms >
                                                       survey->labels[pelvis].deforms);
    return spine_wins ? spine : pelvis;
}

static int find_hips(const Survey *survey)
{
    int named = named_hips(survey), fork = fork_of(survey, BONE_UPPER_LEG);
    int chest = fork_of(survey, BONE_UPPER_ARM);
    if (fork < 0)
        return named;
    if (named >= 0 && survey->labels[named].deforms)
        return named;
    if (chest >= 0)
        fork = hierarchy_common_ancestor(survey->skeleton, fork, chest);
    if (fork < 0)
        return named;
    /* 3ds Max hangs the thighs from the first bone of the spine. */
    if (role_of(survey, fork) == ROLE_SPINE &&
        role_of(survey, survey->skeleton->parents[fork]) == ROLE_PELVIS)
        return survey->skeleton->parents[fork];
    if (named < 0 || !has_pair(survey, BONE_UPPER_LEG) || !has_pair(survey, BONE_LOWER_LEG))
        return fork;
    Vec3 thighs = middle_of(survey, BONE_UPPER_LEG);
    bool far_off =
        glms_vec3_distance(survey->rest[fork].position, thighs) >
        survey_distance(survey, survey->bones[BONE_UPPER_LEG], survey->bones[BONE_LOWER_LEG]);
    return far_off ? named : fork;
}

/* Follows the bones named for the spine and neck as far as they go. */
static int end_of_spine(const Survey *survey, int joint)
{
    for (;;) {
        int next = survey_find_role(survey, joint, ROLE_SPINE, SIDE_NONE);
        next = next >= 0 ? next : survey_find_role(survey, joint, ROLE_NECK, SIDE_NONE);
        if (next < 0)
            return joint;
        joint = next;
    }
}

/* With no names to go by: the second joint on the way to the top of the body. */
static int highest_above(const Survey *survey, int chest)
{
    int best = chest, end = hierarchy_subtree_end(survey->skeleton, chest);
    float width = survey_distance(survey, survey->bones[BONE_UPPER_ARM],
                                  survey->bones[bone_on(SIDE_RIGHT, BONE_UPPER_ARM)]);
    for (int joint = chest + 1; joint < end; joint++) {
        Vec3 at = survey->rest[joint].position;
        if (survey_is_candidate(survey, joint) && at.y > survey->rest[best].position.y &&
            fabsf(at.x - survey->rest[chest].position.x) < 0.1f * width)
            best = joint;
    }
    JointPath path = hierarchy_path(survey->arena, survey->skeleton, chest, best);
    return path.count ? path.joints[MIN(path.count - 1, 1)] : -1;
}

static int find_head(const Survey *survey, int hips, int chest)
{
    int named = survey_find_role(survey, hips, ROLE_HEAD, SIDE_NONE);
    if (named >= 0)
        return named;
    int end = end_of_spine(survey, chest < 0 ? hips : chest);
    if (end != chest && end != hips && (chest >= 0 || has_pair(survey, BONE_UPPER_ARM)))
        return end;
    return chest >= 0 && has_pair(survey, BONE_UPPER_ARM) ? highest_above(survey, chest) : -1;
}

/* For arms that do not hang from the spine: its last joint that is not above the shoulders. */
static int chest_by_height(const Survey *survey, int hips, int head)
{
    JointPath spine = hierarchy_path(survey->arena, survey->skeleton, hips, head);
    int chest = hips;
    for (int i = 0; i + 1 < spine.count && role_of(survey, spine.joints[i]) != ROLE_NECK; i++) {
        Vec3 base = survey->rest[hips].position;
        if (has_pair(survey, BONE_UPPER_ARM) &&
            survey_distance(survey, hips, spine.joints[i]) >
                glms_vec3_distance(base, middle_of(survey, BONE_UPPER_ARM)))
            break;
        chest = spine.joints[i];
    }
    return chest;
}

/* The fork of the arms, unless that is the neck, as in 3ds Max, or is not on the spine. */
static int find_chest(const Survey *survey, int hips)
{
    int chest = fork_of(survey, BONE_UPPER_ARM);
    while (role_of(survey, chest) == ROLE_NECK)
        chest = survey->skeleton->parents[chest];
    return chest != hips && hierarchy_is_within(survey->skeleton, chest, hips) ? chest : -1;
}

static void assign_head(Survey *survey, int chest, int head)
{
    JointPath neck = hierarchy_path(survey->arena, survey->skeleton, chest, head);
    survey_assign(survey, BONE_NECK, neck.count > 1 ? neck.joints[0] : -1);
    survey_assign(survey, BONE_JAW, survey_find_role(survey, head, ROLE_JAW, SIDE_NONE));
    for (int side = 0; side < 2; side++)
        survey_assign(survey, bone_on(side, BONE_EYE),
                      survey_find_role(survey, head, ROLE_EYE, side));
}

typedef enum { ON_TWO_LEGS, ON_ALL_FOURS, ON_NEITHER } Posture;

static Posture posture_in(const Survey *survey, const Row *pose)
{
    const Transform *placed = survey_place(survey, pose);
    Vec3 thighs = middle_in(survey, placed, BONE_UPPER_LEG);
    Vec3 arms = middle_in(survey, placed, BONE_UPPER_ARM);
    Vec3 up = vec3_unit(glms_vec3_sub(thighs, middle_in(survey, placed, BONE_FOOT)));
    Vec3 up_arms = vec3_unit(glms_vec3_sub(arms, middle_in(survey, placed, BONE_HAND)));
    float rise = glms_vec3_dot(up, vec3_unit(glms_vec3_sub(arms, thighs)));
    if (rise > 0.9f)
        return ON_TWO_LEGS;
    return rise > -0.7f && rise < 0.4f && glms_vec3_dot(up, up_arms) > 0.7f ? ON_ALL_FOURS
                                                                            : ON_NEITHER;
}

/* A human may be saved in a crawl, so without a bind pose the clips must agree. */
static bool is_quadruped(Survey *survey)
{
    const Row *bind = survey->spec->binds[0];
    if (posture_in(survey, bind ? bind : survey->skeleton->rest) != ON_ALL_FOURS)
        return false;
    if (bind)
        return true;
    int counts[ON_NEITHER + 1] = {0}, frame_count = survey_frames(survey);
    for (int frame = 0; frame < frame_count; frame++)
        counts[posture_in(survey, survey->frames[frame])]++;
    return counts[ON_TWO_LEGS] == 0 && 4 * counts[ON_ALL_FOURS] >= frame_count &&
           posture_in(survey, survey_zero_pose(survey, survey->bones[BONE_HIPS])) != ON_TWO_LEGS;
}

/* Forelegs are often named as arms, but a human's arm swing would do them no good. */
static void drop_forelegs(Survey *survey)
{
    static const int needed[] = {BONE_UPPER_LEG, BONE_FOOT, BONE_UPPER_ARM, BONE_HAND};
    for (int i = 0; i < COUNT_OF(needed); i++) {
        if (!has_pair(survey, needed[i]) || survey->settled[needed[i]])
            return;
    }
    survey->on_all_fours = is_quadruped(survey);
    for (int bone = BONE_SHOULDER; bone <= BONE_HAND && survey->on_all_fours; bone++) {
        survey_assign(survey, bone, -1);
        survey_assign(survey, bone_on(SIDE_RIGHT, bone), -1);
    }
}

void survey_trunk(Survey *survey)
{
    survey_assign(survey, BONE_HIPS, find_hips(survey));
    int hips = survey->bones[BONE_HIPS], chest = hips < 0 ? -1 : find_chest(survey, hips);
    survey_assign(survey, BONE_HEAD, find_head(survey, hips, chest));
    int head = survey->bones[BONE_HEAD];
    if (hips < 0)
        return;
    if (chest < 0)
        chest = head < 0 ? end_of_spine(survey, hips) : chest_by_height(survey, hips, head);
    int above = survey->skeleton->parents[hips];
    survey_assign_torso(survey, hierarchy_path(survey->arena, survey->skeleton, above, chest));
    if (head >= 0)
        assign_head(survey, chest, head);
    drop_forelegs(survey);
}
