/* The steps of avatar_build, which work on one survey of the skeleton. */
#pragma once
#include "rig/avatar.h"
#include "rig/hierarchy.h"

typedef struct {
    Arena *arena;
    const Skeleton *skeleton;
    const bool *is_bone;
    const JointLabel *labels;
    const AvatarSpec *spec;
    Quat to_y_up;          /* from model space to the space in which all is measured */
    const Transform *rest; /* the pose that parts are told apart in */
    const Row **frames;    /* see survey_frames */
    int frame_count;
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

/* In the survey's arena and space. */
Transform *survey_place(const Survey *survey, const Row *pose);

/* The bind pose if it is taller than it is deep, and otherwise the rest. */
const Row *survey_upright_bind(const Survey *survey);

/* The first frame of a clip. */
const Row *survey_first_frame(const Survey *survey, int clip);

/* A bounded number of poses from all the clips, made on first use. Returns how many. */
int survey_frames(Survey *survey);

/* The rest without the rotations of `top` and all below it; of all the joints for -1. */
const Row *survey_zero_pose(const Survey *survey, int top);

/* In this order. They set `facing`, `standing_pose` and `sides_swapped`, then `standing` and
 * `t_pose`. */
void survey_standing(Survey *survey, Avatar *avatar);
void survey_pose(const Survey *survey, Avatar *avatar);
