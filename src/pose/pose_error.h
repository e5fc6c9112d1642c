/* How far one pose is from another in model space, where it is seen. */
#pragma once
#include "pose/skeleton.h"

/* Errors are measured this many metres out from each joint, about where its skin is. */
#define POSE_ERROR_SHELL 0.03f

/* Writes each joint in model space. Positions are exact under uneven scale. */
void pose_place_joints(const Skeleton *skeleton, const Row *pose, Transform *model, Arena *scratch);

typedef struct {
    float distance; /* the most that a point on the shell around a joint is off by */
    float turn;     /* the chord of the angle, which for small ones is the radians */
    float scalar;
} PoseError;

/* Between two transforms of a joint, in model space. `shell` is for the joint at `rest`. */
PoseError joint_error(Transform wanted, Transform got, Transform rest, float shell);

/* Keeps the worst error over many pairs of poses. */
typedef struct {
    const Skeleton *skeleton;
    float shell;
    Transform *rest, *wanted, *got; /* in model space */
    Arena *scratch;
    PoseError worst;
} ErrorMeter;

ErrorMeter error_meter_start(Arena *scratch, const Skeleton *skeleton, float shell);
void error_meter_compare(ErrorMeter *meter, const Row *wanted, const Row *got);

/* The diagonal of the box around the joints at rest, or 1 if they are at one point. */
float error_meter_size(const ErrorMeter *meter);

static inline float largest_scale(Transform transform)
{
    return glms_vec3_max(glms_vec3_abs(transform.scale));
}
