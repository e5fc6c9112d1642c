/* The stage that rotates a spine, a neck, a head and its eyes towards a target. */
#pragma once
#include "rig/ik_target.h"

enum { LOOK_MAX_YAW = IK_COMMON_INPUTS, LOOK_MAX_PITCH };

typedef enum { GAZE_LEFT, GAZE_RIGHT, GAZE_UP, GAZE_DOWN, GAZE_DIRECTIONS } GazeDirection;

/* A gaze of `input` radians or more gives `output`, and less gives proportionally less. */
typedef struct {
    float input, output;
} GazeRange;

/* A joint that rotates by the outputs, or else a scalar for each direction that they are added to.
 */
typedef struct {
    int joint;                    /* or -1 */
    int scalars[GAZE_DIRECTIONS]; /* each may be -1 */
    Vec3 origin; /* where it looks from, in the head's space, unless `from_joint` */
    bool from_joint;
    GazeRange ranges[GAZE_DIRECTIONS];
} Eye;

typedef struct {
    IkTarget target;
    const int *joints;   /* from the root to the tip */
    const float *turned; /* for each, the part of the whole rotation that is made by then */
    int count;
    const Eye *eyes;
    int eye_count;
    int head; /* the joint that the eyes are in */
    /* From the spaces of the root's parent, the tip and the head to one that looks along +Z. */
    Quat body_facing, tip_facing, head_facing;
} LookAt;

/* At rest the tip looks along `forward`, in model space. `look` must outlive the stage. */
void look_at_make_stage(LookAt *look, const PoseContext *rest, Vec3 forward, PoseStage *stage);
