/* Groups a Collada file's channels into takes. assimp makes a clip of each <animation>, though
 * exporters write one for each node or even each axis, and it does not read <animation_clip>. So it
 * is given the file again with an <animation> for each group. */
#pragma once
#include "base/names.h"

/* A node that is added to the scene and animated in every group. assimp would otherwise join groups
 * that move one node each, and drop those that move none. */
#define COLLADA_MARKER "animd-marker"

typedef struct {
    const char *name; /* NULL if it has none */
    int group;        /* the animation that assimp gives for it; takes may share one */
    float start, end; /* `end` is infinite unless the file gives one */
    Names left_out;   /* the targets that are neither transforms nor morph weights */
} ColladaTake;

typedef struct {
    ColladaTake *items;
    int count;
    bool are_declared; /* by <animation_clip> */
    Bytes regrouped;   /* the file to read */
} ColladaTakes;

/* `file` must have a zero byte after it. The result lives in `arena`. */
ColladaTakes collada_find_takes(Arena *arena, Bytes file);
