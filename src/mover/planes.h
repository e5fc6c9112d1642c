/* The point that is nearest to a target and in front of a few planes. */
#pragma once
#include "level/triangle.h"

enum { MAX_PLANES = 10 };

typedef struct {
    DVec3 target;
    int count;
    DVec3 normals[MAX_PLANES];
    double depths[MAX_PLANES]; /* of the target behind each */
} Planes;

/* Adds the plane that `*point` is `depth` behind, along a unit normal, and then moves the point to
 * the new solution. Returns false if there is none, or no room. */
bool planes_add(Planes *planes, DVec3 normal, double depth, DVec3 *point);
