/* An avatar says which joints of a skeleton are which parts of a body, so that clips, masks and IK
 * can speak of a left arm whatever its bones are called, and however many there are. */
#pragma once
#include "pose/skeleton.h"
#include "retarget/joint_name_parser.h"

/* Each joint is a child of the one before. */
typedef struct {
    const char *name;
    const int *joints;
    int count;
} AvatarChain;

/* Something that the user should know was left out. */
typedef struct {
    const char *name; /* of a bone or a part */
    const char *reason;
} AvatarGap;

typedef struct {
    const Skeleton *skeleton;
    const JointLabel *labels;
    int bones[HUMAN_BONE_COUNT]; /* joints, or -1 */
    /* The human parts, which are empty where they are missing, and then the user's own. */
    const AvatarChain *chains;
    int chain_count;
    bool waived[BODY_PART_COUNT]; /* the user said that there is no such part */
    const AvatarGap *gaps;
    int gap_count;
    Quat facing; /* from body space, where +X is left, +Y up and +Z forward, to model space */
    /* The local pose in which it stands. This is the skeleton's own rest if that will do. */
    const Row *standing_pose;
    /* Each joint in body space: standing, and with the limbs straightened into a T. */
    const Transform *standing, *t_pose;
    bool sides_swapped; /* its feet point backward, if left is what is named so */
} Avatar;

/* A bone is given one joint, and a chain its joints from the root on; those between may be left
 * out. With no joints, the bone or part is unmapped. */
typedef struct {
    const char *name;
    const char *const *joints;
    int joint_count;
    bool is_chain;
} AvatarEntry;

typedef struct {
    const AvatarEntry *items;
    int count;
} AvatarEntries;

/* An index into `chains`, or -1 if there is none of that name with joints. */
int avatar_find_chain(const Avatar *avatar, const char *name);

/* The nearest bone above `bone` that the avatar has, or -1. */
int avatar_bone_above(const Avatar *avatar, int bone);

/* Whether the bone's joint does not hang from that of the bone above, as with a foot under the
 * root. It is then in no chain with it. */
bool avatar_is_detached(const Avatar *avatar, int bone);

/* Whether it has all of the six parts that were not waived. */
bool avatar_is_humanoid(const Avatar *avatar);

/* Whether it has a trunk, two legs and an arm, and so is expected to stand upright. */
bool avatar_is_biped(const Avatar *avatar);

/* A joint's rotation from the T-pose, given all the joints in body space. */
static inline Quat avatar_rotation(const Avatar *avatar, const Transform *placed, int joint)
{
    return quat_mul(placed[joint].rotation, quat_inverse(avatar->t_pose[joint].rotation));
}

/* The transform in body space of a joint's parent, or of model space for a root. */
Transform avatar_parent(const Avatar *avatar, const Transform *placed, int joint);

/* How `pose` scales a joint beyond its rest, along the axes of another whose own are rotated by
 * `frame` from the joint's. */
Vec3 avatar_stretch(const Avatar *avatar, const Row *pose, int joint, Quat frame);

/* Fills in each joint's transform in body space. */
void avatar_place(const Avatar *avatar, const Row *pose, Transform *placed);
