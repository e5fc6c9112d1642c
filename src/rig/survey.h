/* The steps of avatar_build, which work on one survey of the skeleton. */
#pragma once
#include "rig/avatar.h"
#include "rig/hierarchy.h"

typedef struct {
    Arena *arena;
    const Skeleton *skeleton;
    const bool *is_bone;
    const JointLabel *labels;
    const Transform *rest; /* in model space */
    int *bones;
    bool settled[HUMAN_BONE_COUNT]; /* by the user */
    bool overriding;                /* the bones now being assigned are the user's */
    bool on_all_fours;
} Survey;

/* Maps a bone, unless the user has. */
void survey_assign(Survey *survey, int bone, int joint);

static inline float survey_distance(const Survey *survey, int a, int b)
{
    return glms_vec3_distance(survey->rest[a].position, survey->rest[b].position);
}

/* Each shares out the bones of a part along the joints of `path`. */
void survey_assign_limb(Survey *survey, int part, JointPath path);
void survey_assign_torso(Survey *survey, JointPath path);

/* In this order. Those that go by shape act only where names gave no limb at all. */
void survey_limbs_by_name(Survey *survey);
void survey_limbs_by_shape(Survey *survey);
void survey_trunk(Survey *survey);
void survey_fingers(Survey *survey);

/* The topmost bone below `top` that has this role and side, or -1. */
int survey_find_role(const Survey *survey, int top, JointRole role, BodySide side);

/* Whether a joint may be mapped because of its name. */
static inline bool survey_is_candidate(const Survey *survey, int joint)
{
    return survey->is_bone[joint] && !survey->labels[joint].is_helper;
}

/* Applies the user's entries, and adds their own chains to `chains`. */
bool survey_override(Survey *survey, AvatarEntries entries, Avatar *avatar, AvatarChain *chains,
                     Error *err);

/* Sets `facing`, `rest` and `t_pose`. */
void survey_pose(const Survey *survey, Avatar *avatar);
