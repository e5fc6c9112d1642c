/* Hair strands as they come from a file: one run of points, each strand's from root to tip. */
#pragma once
#include <stdint.h>

#include "math/geometry.h"

enum { STRAND_ROOT = 1, STRAND_FIXED = 2 };

/* In all the strands of one part. */
enum { MAX_STRAND_POINTS = 1 << 22 };

typedef struct {
    Vec3 at;
    uint32_t flags; /* STRAND_ROOT starts a strand; STRAND_FIXED holds a point to the joint */
} StrandPoint;
