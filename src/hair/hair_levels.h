/* Keeping strands out of levels. A segment's start is on the free side, as its root is, so nothing
 * need be remembered, and no speed takes a strand through a face. */
#pragma once
#include "hair/hair.h"

enum { MAX_HAIR_FACES = 16 };

/* A level that is within a hair's reach in this tick. */
struct HairLevel {
    const LevelTree *tree;
    Basis to_tree, to_joint; /* without the joint's growth */
    float growth, friction;
    /* The planes of the triangles in reach, along the joint's axes: a segment that is clear of them
     * needs no search. With too many, the count is -1. */
    int face_count;
    struct {
        Triple normal;
        float offset;
    } faces[MAX_HAIR_FACES];
};

/* Sets the step's `levels`, once its joint and settings are known. */
void hair_find_levels(HairStep *step, const HairInputs *inputs, Arena *scratch);

/* How far the end of a segment must go along `normal` to clear the level; 0 if it is clear. */
float hair_level_depth(const HairLevel *level, Vec3 start, Vec3 end, float radius, Vec3 *normal);
