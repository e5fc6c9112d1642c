/* Pose stages: the passes that change a pose after its layers, such as a shape or an IK chain.
 *
 * Once a tick each stage latches (copies) the inputs that it needs into its part of the actor's
 * state. Applying it then depends on that and the pose alone, so it waits until someone asks, and
 * can be done again later.
 */
#pragma once
#include <stddef.h>

#include "base/memory.h"
#include "level/level.h"
#include "rig/settings_reader.h"

/* The joints of these groups, and these joints as well. NULL `groups` are all. */
typedef struct {
    const bool *groups, *joints;
} WantedJoints;

static inline bool joint_is_wanted(WantedJoints wanted, int joint)
{
    return !wanted.groups || wanted.groups[joint / LANES] ||
           (wanted.joints && wanted.joints[joint]);
}

/* A local pose that is being worked on. */
typedef struct {
    const Skeleton *skeleton;
    float scale; /* the character's */
    Row *pose;
    Arena *scratch;
    WantedJoints wanted; /* those that will be read after this stage; it may skip the others */
} PoseContext;

typedef struct LatchContext LatchContext;
typedef struct PoseStage PoseStage;

/* A bound on what a stage does. A joint that was within some distance of the actor's origin,
 * measured along its bones, is afterwards within that plus `shift` metres, times `growth`. */
typedef struct {
    float shift, growth;
} BoundsGrowth;

/* What a member of a stage's state is to a stream of recipes, which sends and interpolates it. */
typedef enum {
    ROLE_NUMBERS,  /* metres, radians or factors, interpolated linearly */
    ROLE_MEMORY,   /* only the latch reads it, so it is not sent, and `apply` sees zero */
    ROLE_WEIGHT,   /* while it is 0 the stage does nothing, and its other members mean nothing */
    ROLE_ROTATION, /* a unit quaternion, or zero for the identity */
    ROLE_OPTIONAL, /* the same, or a unit vector; but zero means that there is none */
    ROLE_SWITCH,   /* it keeps its value until the next record */
} FieldRole;

/* A member of a stage's state, made of floats, and the key that saves know it by. A table of them
 * ends with a NULL key. */
typedef struct {
    const char *key;
    size_t offset;
    size_t size; /* 0 for an array that fills the rest */
    FieldRole role;
} StateField;

#define STATE_FIELD_AS(role, key, Type, member)                                                    \
    {                                                                                              \
        key, offsetof(Type, member), sizeof((Type *)0)->member, role                               \
    }
#define STATE_FIELD(key, Type, member) STATE_FIELD_AS(ROLE_NUMBERS, key, Type, member)
#define STATE_MEMORY(key, Type, member) STATE_FIELD_AS(ROLE_MEMORY, key, Type, member)

/* An array of structs that ends a stage's state. */
typedef struct {
    const StateField *fields;
    size_t offset, size; /* of the first */
} StateItems;

typedef struct {
    const char *name;
    /* NULL stores the stage's inputs as floats. */
    void (*latch)(const PoseStage *stage, void *state, const LatchContext *latching);
    /* State that is all zero, as it is before the first latch, must be safe. */
    void (*apply)(const PoseStage *stage, const void *state, const PoseContext *context);
    bool after_physics;
    bool starts_with_goal; /* its state does: see rig/ik_target.h */
    /* Queries pass over an actor by this, so a kind gives it, or says that it only rotates joints
     * or writes scalars. */
    BoundsGrowth (*bounds_growth)(const PoseStage *stage, const void *state);
    bool keeps_lengths;
    /* With a `latch`, every member of the state. */
    const StateField *fields;
    StateItems items;
    /* Whether the change from one latch to the next is a jump, given the most that a weight can
     * change smoothly. NULL takes every float for such a weight. */
    bool (*has_jumped)(const void *last, const void *state, float limit);
    /* At load, given a stage with its name, its inputs and empty sets: gives it its `part` and
     * `state_size`, and fills the sets. NULL if the loader does that. */
    void (*read)(const SettingsReader *reader, PoseStage *stage);
    /* May be NULL. Zeroes the members that `apply` would work out the same for itself, so that a
     * stream of recipes need not send them. */
    void (*reduce)(const PoseStage *stage, void *state);
} StageKind;

static inline bool stage_kind_is_whole(const StageKind *kind)
{
    return (!kind->latch || kind->fields) && (kind->bounds_growth || kind->keeps_lengths);
}

struct PoseStage {
    const StageKind *kind;
    const char *name;
    const void *part; /* the kind's own definition */
    int input_count;  /* of live numbers */
    /* Without pointers or padding, and aligned for floats. 0 is a float for each input. */
    size_t state_size;
    /* Sets of groups, with the flag for the scalars. It may touch only what it reads. */
    bool *reads, *writes;
    bool reads_world; /* it calls find_joint or find_ground, and so cannot latch in parallel */
    /* Set by stage_list_prepare. */
    int first_input;
    size_t offset;
};

typedef struct {
    const PoseStage *stages;
    int stage_count, input_count;
    size_t latched_size;
    bool reads_world;
} StageList;

typedef enum { JOINT_OF_SELF, JOINT_OF_PARENT, JOINT_OF_NAMED, JOINT_OF_ID } JointOwner;

/* A joint or socket to reach for. */
typedef struct {
    const char *name;  /* NULL if the target is a point */
    const char *actor; /* for JOINT_OF_NAMED */
    JointOwner whose;
} JointTarget;

typedef struct {
    float height;
    Vec3 normal;
} Ground;

/* Of a looping clip. */
typedef struct {
    Vec3 travel; /* over the ground in a cycle, as its planted feet show */
    Vec3 middle; /* from under its hip to a foot, on average while that is planted */
    float floor; /* the least lift of its feet */
} Gait;

/* How an actor moves over the ground. */
typedef struct {
    Vec3 animated; /* the velocity that its clips were made for, in model space */
    Vec3 middle;   /* this and the next as in a Gait */
    float floor;
    bool has_mover;
    Vec3 actual; /* the mover's velocity, in world space */
} Locomotion;

/* What a stage may know as it latches. Each hook takes `owner`. */
struct LatchContext {
    const double *inputs; /* the stage's own */
    Placement placement;
    float seconds;   /* since the last latch: a tick, or 0 at a spawn or reload */
    bool teleported; /* the actor has teleported since then */
    void *owner;
    /* The pose as it reaches the stage, defined for the groups that it reads. */
    PoseContext (*pose_before)(void *owner, const PoseStage *stage);
    Locomotion (*find_locomotion)(void *owner); /* only for a character with a stride */
    /* In world space. These return false if there is no such thing now. */
    bool (*find_joint)(void *owner, const PoseStage *stage, const JointTarget *target, double id,
                       Placement *found);
    bool (*find_ground)(void *owner, int function, Vec3 point, Ground *found);
    /* Those that the actor could stand on. Without `reads_world`, none may ride. */
    LevelSet (*find_levels)(void *owner);
};

/* From three inputs, and from four. A rotation is normalised, and zero is the identity. */
Vec3 inputs_vector(const double *inputs);
Quat inputs_rotation(const double *inputs);

/* A live scale, kept to a range in which poses stay finite and can be inverted. */
static inline float inputs_scale(double factor)
{
    return (float)CLAMP(factor, 1e-3, 1e2);
}

/* Gives the stage empty sets. */
void stage_init_groups(Arena *arena, const Skeleton *skeleton, PoseStage *stage);

/* These add a joint to the sets. One that is written is also read, and so are its ancestors. */
void stage_read_joint(const Skeleton *skeleton, PoseStage *stage, int joint);
void stage_write_joint(const Skeleton *skeleton, PoseStage *stage, int joint);
void stage_write_scalars(const Skeleton *skeleton, PoseStage *stage);

/* Lays out the inputs and the state. Stages that follow physics must come last. */
StageList stage_list_prepare(PoseStage *stages, int count);

void stage_latch(const PoseStage *stage, void *latched, const LatchContext *latching);

/* The work that some groups of a pose take. */
typedef struct {
    const bool *groups;  /* to evaluate, which may be more than were asked for */
    const bool *runs;    /* for each stage */
    WantedJoints wanted; /* with a set of groups for each stage, end to end */
} StagePlan;

/* For the first `stage_count` stages. The groups asked for come out the same, bit for bit, whatever
 * else is asked for with them. With `joints`, which must hold their own ancestors, only those of
 * them do. */
StagePlan stage_list_plan(const StageList *list, int stage_count, const Skeleton *skeleton,
                          const bool *groups, const bool *joints, Arena *scratch);

/* Applies the planned stages that come before physics, or those that come after. */
void stage_list_apply(const StageList *list, StagePlan plan, bool after_physics,
                      const void *latched, const PoseContext *context);

/* Whether any stage before physics has jumped between two latches. */
bool stage_list_has_jumped(const StageList *list, const void *last, const void *latched,
                           float limit);

/* Of all the stages together. */
BoundsGrowth stage_list_bounds_growth(const StageList *list, const void *latched);

/* Copies the state of the stages that have kept their name, kind and size. */
void stage_list_migrate(const StageList *old, const void *old_latched, const StageList *next,
                        void *latched);
