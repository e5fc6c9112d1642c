/* The planes that keep particles, and the bones between them, out of a level. All is in the space
 * of its tree. A level has no inside, so the free side is the one that a path or a bone starts on.
 */
#pragma once
#include "level/tree.h"

enum { MAX_LEVEL_PLANES = 3 };

/* Metres. A point with no radius would lie on a face, and so on neither side of it. */
#define LEVEL_MIN_RADIUS 0.002f

typedef struct {
    DVec3 position, normal;
    double part; /* of the way along the path or bone, to the point that it holds */
} LevelPlane;

static inline double level_plane_height(const LevelPlane *plane, DVec3 point)
{
    return point_dot(point_sub(point, plane->position), plane->normal);
}

/* False only if no triangle touches `box`. */
bool level_tree_touches(const LevelTree *tree, const LevelBox *box);

/* For a point that moves along a path: planes that part it from the triangles within `reach`, the
 * nearest first. A flat or convex surface gives one, however it is divided. Returns how many. */
int level_path_planes(const LevelTree *tree, DVec3 from, DVec3 to, double reach,
                      LevelPlane planes[MAX_LEVEL_PLANES]);

typedef enum {
    BONE_IS_CLEAR,  /* as long as its ends are */
    BONE_ON_EDGE,   /* the plane holds a point between its ends */
    BONE_IS_THROUGH /* its far end is behind the plane */
} BoneContact;

BoneContact level_bone_plane(const LevelTree *tree, DVec3 from, DVec3 to, double reach,
                             LevelPlane *plane);
