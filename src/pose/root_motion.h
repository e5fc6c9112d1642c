/* Root motion: a clip's travel and yaw, taken out of its poses. */
#pragma once
#include "pose/clip.h"

/* A displacement along the actor's own axes, then a rotation about +Y, in radians. */
typedef struct {
    double x, y, z, yaw;
} RootDelta;

/* The displacement, rotated about +Y. Its own yaw stays. */
RootDelta root_delta_turned(RootDelta travel, double yaw);

/* `first`, and from where that ends, `second`. */
RootDelta root_delta_then(RootDelta first, RootDelta second);

static inline RootDelta root_delta_add_scaled(RootDelta sum, RootDelta travel, double weight)
{
    return (RootDelta){sum.x + travel.x * weight, sum.y + travel.y * weight,
                       sum.z + travel.z * weight, sum.yaw + travel.yaw * weight};
}

typedef struct RootTrack RootTrack;

typedef struct {
    int joint;
    bool yaw;    /* false leaves the yaw in the pose */
    bool height; /* false leaves rise and fall in the pose */
    float scale; /* from the file's units to model space */
} RootSettings;

/* Returns the clip with its root held at or over its first position, and sets `*track` to what was
 * taken out. A clip that goes nowhere comes back as it is, with no track. Both live in `arena`. */
const Clip *clip_extract_root(Arena *arena, const Skeleton *skeleton, const Clip *clip,
                              RootSettings settings, const RootTrack **track);

/* A copy in `arena`, for a copy of the track's clip. NULL stays NULL. */
const RootTrack *root_track_copy(Arena *arena, const RootTrack *track, const Clip *clip);

/* The travel between two phases, in either order. Each whole number is the end of a loop. */
RootDelta root_track_travel(const RootTrack *track, double from, double to);

/* Metres along the root's path. */
typedef struct {
    double level, vertical;
} RootDistance;

/* From phase 0 to any other, which may be in another loop. */
RootDistance root_track_distance(const RootTrack *track, double phase);

/* From its lowest point to its highest. */
double root_track_height(const RootTrack *track);
