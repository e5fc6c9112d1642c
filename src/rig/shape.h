/* The stage that changes the lengths and sizes of bones. */
#pragma once
#include "rig/stage_list.h"

enum { SHAPE_LENGTH, SHAPE_SCALE };

typedef struct {
    const int *joints;
    int count;
    bool is_inherited; /* otherwise the scale is even, and the joints below keep size and place */
    /* `lifted` rises or sinks so that the lowest of these stays as high as it was. */
    const int *soles;
    int sole_count, lifted;
    /* Set by shape_make_stage. */
    const int *children;
    int child_count;
    float sole_distance; /* the longest way down the bones to a sole, at rest */
} BodyShape;

/* `shape` must outlive the stage. */
void shape_make_stage(BodyShape *shape, const PoseContext *rest, PoseStage *stage);

/* A live factor, kept to a range in which poses stay finite and can be inverted. */
static inline float shape_factor(double factor)
{
    return (float)CLAMP(factor, 1e-3, 1e2);
}
