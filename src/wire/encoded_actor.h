/* What the encoder is told of an actor in one frame, apart from its pose. */
#pragma once
#include "math/geometry.h"

typedef struct {
    uint32_t id, teleports;
    int rig; /* among the settings' */
    const char *name;
    Placement placement;
    double root_motion[3]; /* x, z, and yaw in degrees */
    const void *source;    /* for the PoseReader */
} EncodedActor;
