/* Levels: fixed triangles, each at a placement, and the searches among them. All is in world space.
 * Of two results that are equally near, that of the earlier level and triangle is given. */
#pragma once
#include "base/names.h"
#include "level/tree.h"
#include "level/triangle.h"

/* Rays do not pass through gaps up to this wide, in metres. */
#define LEVEL_GAP 0.005

/* As a script declares it. */
typedef struct {
    int first_with_model; /* the first level with the same model, which alone has the next three */
    const char *model_path;
    Names model_references; /* as a Character's, and so is the next */
    Bytes model_glb;
    const LevelTree *tree; /* with the scale in it */
    Placement placement;   /* in the world, or within its actor */
    const char *actor;     /* that it rides on, or NULL */
    Names tags;
    Bytes description; /* members of a JSON object */
} Level;

/* A level where it is at one time. */
typedef struct {
    const LevelTree *tree;
    Placement placement;
    Basis to_world, to_tree;
    LevelBox bounds;
    bool is_moved;  /* its placement is not the identity */
    int32_t level;  /* its place among the world's */
    uint32_t actor; /* the id of the actor that it rides on, or 0 */
} PlacedLevel;

/* In the order of the script. */
typedef struct {
    const PlacedLevel *items;
    int count;
} LevelSet;

typedef struct {
    const Level *items;
    Names names;
    LevelSet fixed; /* those that ride on no actor */
} Levels;

PlacedLevel level_place(const LevelTree *tree, Placement placement, int level, uint32_t actor);

/* For one that rides on an actor at `carrier`. */
PlacedLevel level_place_on(const Levels *levels, int level, Placement carrier, uint32_t actor);

static inline bool levels_ride(const Levels *levels)
{
    return levels->fixed.count < levels->names.count;
}

/* NULL if that level is not in the set. */
const PlacedLevel *level_set_find(LevelSet set, int level);

typedef struct {
    LevelTriangle *items;
    int count;
} LevelTriangles;

/* The triangles whose boxes touch `box`, in `scratch`. Their order is the same on every machine. */
LevelTriangles level_gather(LevelSet set, LevelBox box, Arena *scratch);

typedef struct {
    double distance; /* along a cast; for level_nearest a gap, which is negative for an overlap */
    DVec3 position, normal; /* as a TriangleContact's */
    DVec3 face_normal;      /* on the same side */
    int32_t level, triangle;
    uint32_t actor; /* as its PlacedLevel's */
} LevelHit;

/* A sweep passes what only grazes a shape outside this radius. So one that rests on a floor slides
 * along it freely, though the floor's corners were rounded. */
static inline double level_core_radius(double radius)
{
    return radius - MIN(2e-5, radius / 2);
}

/* These give the first hit within `length` along a unit direction. */
bool level_ray(LevelSet set, DVec3 origin, DVec3 direction, double length, LevelHit *hit);
bool level_sweep(LevelSet set, const LevelCapsule *capsule, DVec3 direction, double length,
                 LevelHit *hit); /* see triangle_cast */

/* A ray against one level of a set. The others only close its gaps. */
bool level_ray_at(LevelSet set, const PlacedLevel *level, DVec3 origin, DVec3 direction,
                  double length, LevelHit *hit);

/* The nearest or deepest triangle, if its gap is at most `within`. */
bool level_nearest(LevelSet set, const LevelCapsule *capsule, double within, LevelHit *hit);

/* Of the triangles that touch `shape`, the one that is nearest to `point`, and how near. */
bool level_overlap(LevelSet set, const Convex *shape, DVec3 point, LevelHit *hit);
