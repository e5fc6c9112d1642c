/* The steps of keyframes_bake, which chooses the times that become frames and then poses them. */
#pragma once
#include "base/memory.h"
#include "pose/keyframes.h"

typedef struct {
    float time;
    bool before_jump; /* the first of two frames at this time */
} BakeTime;

typedef LIST(BakeTime) BakeTimes;

typedef struct {
    const Skeleton *skeleton;
    const Row *still; /* the rest pose with the constant channels applied */
    const Channel *moving;
    int moving_count;
    float duration;
    int frame_limit;
    float *value; /* room for any channel's value */
    Arena *scratch;
} Bake;

void bake_pose(const Bake *bake, BakeTime moment, Row *pose);

/* Fills an empty `timeline` with the clip's ends, its keys, both sides of each jump, and moments
 * inside wide rotations. Returns false if that is more than the limit. */
bool bake_list_keys(const Bake *bake, BakeTimes *timeline);

/* Adds moments until straight lines between frames follow the cubic channels. Returns false if that
 * takes more than the limit. */
bool bake_follow_curves(const Bake *bake, BakeTimes *timeline);
