/* Retargeting: poses one avatar as another is posed. */
#pragma once
#include "retarget/envelope.h"
#include "retarget/grounding.h"
#include "retarget/joint_map.h"

typedef struct {
    const Avatar *source, *target;
    const JointMapping *mappings;
    PelvisRetarget pelvis_retarget;
    int root;     /* the target's joint that takes root motion, or -1 */
    bool grounds; /* the feet are kept on the floor */
    bool scales;  /* the clip has scale keys */
    Envelope ankles[ANKLE_ANGLES];
    int detached[HUMAN_BONE_COUNT], detached_count; /* bones of the target */
    Transform *source_placed, *placed, *spare;      /* working space */
} Retarget;

typedef struct {
    const Avatar *source, *target;
    const Hull *hulls; /* of the target's nodes, or NULL */
    int root;          /* used if it is above the hips */
    bool grounds;
} RetargetSpec;

/* For the poses of `clip`, once joint_map_check has passed. */
Retarget retarget_plan(Arena *arena, RetargetSpec spec, const Clip *clip);

/* Joints that are not mapped are left as the target stands. */
void retarget_pose(const Retarget *plan, float time, const Row *pose, Row *result);
