/* Works out how a humanoid stands. A file's rest may be its clip's first frame, a jump, or only
 * offsets along each bone's axis, which is no pose of a body at all. These are the parts of
 * detection_standing. */
#pragma once
#include "retarget/body_pose.h"
#include "retarget/detection.h"

/* Of the line from the ankle to the ball of a flat foot. */
#define USUAL_FOOT_PITCH DEGREES(28)
/* Of the line from a standing body's ankles to its head. */
#define MAX_BODY_TILT DEGREES(10)
/* In leg lengths, for a foot on the floor. */
#define MAX_ANKLE_HEIGHT 0.5f

/* The pose of a file that comes nearest to a stand. */
typedef struct {
    const Row *pose;
    bool stands;
    bool is_bind, is_frame; /* as in StandingLimits */
    /* Of the file's rest, whichever pose this is. */
    bool is_offsets; /* it has no rotations, as in BVH */
    bool rest_is_frame;
} ReferencePose;

ReferencePose standing_find_reference(const AvatarDetection *detection, const Avatar *avatar);

/* Poses of the body from its file, upright in body space. */
typedef struct {
    const Row *const *local;
    const BodyPose *bodies;
    int count; /* at least 1 */
} PoseSamples;

/* What a pose may be off by, in radians, and still be taken for a stand. */
typedef struct {
    double max_lean, max_asymmetry;
    bool checks_arms; /* else they may be in any pose */
    bool is_bind;     /* a skin was made for it, so odd legs and heads are the body's shape */
    bool is_frame;    /* of a clip, so feet that touch the floor need not be flat */
} StandingLimits;

/* The body's own axes: +X along its hips, and +Y from its ankles to its head. */
Quat standing_axes(BodyPose body);

/* Whether it stands along those axes, wherever they point. */
bool standing_is_plausible(BodyPose body, StandingLimits limits);

/* Whether both arms are straight and held out from the body, as in a T-pose or an A-pose. */
bool standing_has_arms_out(BodyPose body);

/* The height of the feet's lowest joint along `up`. */
float standing_foot_height(BodyPose body, Vec3 up);

/* Whether the lower foot touches the plane through the origin that faces `up`. */
bool standing_is_on_floor(BodyPose body, Vec3 up);

/* How far a foot points below the level, or NAN if nothing shows where it points. */
double standing_foot_pitch(BodyPose body, int side, Vec3 up);

/* The feet as they are when planted in the samples. */
typedef struct {
    Vec3 up[2];         /* in each foot's own space, or zero if it is never planted flat */
    float ankle_height; /* NAN if neither is planted */
} PlantedFeet;

/* A foot that is steeper than `max_pitch` is taken to be on its toes. */
PlantedFeet standing_planted_feet(Arena *arena, PoseSamples samples, double max_pitch);

/* Rotates the feet of a body with straight legs flat and forward. */
void standing_flatten_feet(BodyPose body, PlantedFeet feet);

/* Builds a T-pose in `body` from the bones' geometry and the samples. Returns false if the feet
 * point backward, as they do when left and right are swapped. */
bool standing_estimate(Arena *arena, BodyPose body, PoseSamples samples, PlantedFeet feet);

/* The geometric median of `count` >= 1 points in four dimensions, which outliers do not move. */
Quat standing_median(const Quat *points, int count);
