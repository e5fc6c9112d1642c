/* Builds an avatar for a skeleton, by detecting which joints are which parts of the body. */
#pragma once
#include "retarget/avatar.h"
#include "retarget/hierarchy.h"

/* The clips of a skeleton's file, which show how it stands if its rest does not. */
typedef struct {
    int count;
    /* Lays a clip over `pose`, at a `phase` from 0 to 1. */
    void (*sample)(const void *context, int clip, float phase, Row *pose);
    const void *context;
} AvatarClips;

typedef struct {
    const Skeleton *skeleton;
    const bool *is_bone; /* for each joint: false for meshes, cameras and the like */
    const int *declared; /* each bone's joint or -1, if the file says; NULL to detect them */
    AvatarEntries overrides;
    const Row *binds[2]; /* two readings of the bind pose, which differ in its space; or NULL */
    AvatarClips clips;
    /* Its clips are to be played on another body, so a rest that is their first frame does not say
     * which way is forward. */
    bool is_source;
    bool z_up; /* the user says so */
} AvatarSpec;

/* Fails only for a wrong override; a skeleton that is no humanoid has empty parts. The result lives
 * in `arena`, and refers to the skeleton. */
const Avatar *avatar_build(Arena *arena, const AvatarSpec *spec, Error *err);

/* The rest is shared by the steps of avatar_build, in detect_*.c. */

typedef struct {
    Arena *arena;
    const Skeleton *skeleton;
    const bool *is_bone;
    const JointLabel *labels;
    const AvatarSpec *spec;
    Quat to_y_up;          /* from model space to the space in which all is measured */
    const Transform *rest; /* the pose that parts are told apart in */
    const Row **frames;    /* see detection_frames */
    int frame_count;
    int *bones;
    bool settled[HUMAN_BONE_COUNT]; /* by the user */
    bool overriding;                /* the bones now being assigned are the user's */
    bool on_all_fours;
} AvatarDetection;

/* Maps a bone, unless the user has. */
void detection_assign(AvatarDetection *detection, int bone, int joint);

static inline float detection_distance(const AvatarDetection *detection, int a, int b)
{
    return glms_vec3_distance(detection->rest[a].position, detection->rest[b].position);
}

/* Each shares out the bones of a part along the joints of `path`. */
void detection_assign_limb(AvatarDetection *detection, int part, JointPath path);
void detection_assign_torso(AvatarDetection *detection, JointPath path);

/* In this order. Those that go by shape act only where names gave no limb at all. */
void detection_limbs_by_name(AvatarDetection *detection);
void detection_limbs_by_shape(AvatarDetection *detection);
void detection_trunk(AvatarDetection *detection);
void detection_fingers(AvatarDetection *detection);

/* The topmost bone below `top` that has this role and side, or -1. */
int detection_find_role(const AvatarDetection *detection, int top, JointRole role, BodySide side);

/* Whether a joint may be mapped because of its name. */
static inline bool detection_is_candidate(const AvatarDetection *detection, int joint)
{
    return detection->is_bone[joint] && !detection->labels[joint].is_helper;
}

/* Applies the user's entries, and adds their own chains to `chains`. */
bool detection_override(AvatarDetection *detection, AvatarEntries entries, Avatar *avatar,
                        AvatarChain *chains, Error *err);

/* In the detection's arena and space. */
Transform *detection_place(const AvatarDetection *detection, const Row *pose);

/* The bind pose if it is taller than it is deep, and otherwise the rest. */
const Row *detection_upright_bind(const AvatarDetection *detection);

/* The first frame of a clip. */
const Row *detection_first_frame(const AvatarDetection *detection, int clip);

/* A bounded number of poses from all the clips, made on first use. Returns how many. */
int detection_frames(AvatarDetection *detection);

/* The rest without the rotations of `top` and all below it; of all the joints for -1. */
const Row *detection_zero_pose(const AvatarDetection *detection, int top);

/* In this order. They set `facing`, `standing_pose` and `sides_swapped`, then `standing` and
 * `t_pose`. */
void detection_standing(AvatarDetection *detection, Avatar *avatar);
void detection_pose(const AvatarDetection *detection, Avatar *avatar);
