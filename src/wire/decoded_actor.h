/* An actor and its rig, as a decoder keeps them from frame to frame. */
#pragma once
#include "wire/channel.h"
#include "wire/frame.h"
#include "wire/recipe_record.h"

/* An actor's pose is its position and rotation, these for each joint, then morphs and curves. */
enum { PLACEMENT_FLOATS = 7, JOINT_FLOATS = 10 };

typedef struct {
    const char *character;
    float scale;
    bool has_root_motion;
    int joint_count, morph_count, curve_count;
    const char *const *joints, *const *morphs, *const *curves;
    const int32_t *parents;
    int float_count, channel_count;
    const float *rest; /* packed only: what each channel after the actor's own starts at */
    const char *hash;  /* recipes only: of its compiled character */
    int input_count;   /* recipes only */
} DecodedRig;

typedef struct {
    uint32_t id, teleports;
    int rig;
    bool is_new;      /* in the last frame */
    int64_t tick;     /* of its last record */
    int64_t interval; /* its next record comes within this many ticks */
    char *name;
    float *pose;
    double root_motion[3];
    WireChannel *channels; /* packed only */
    RecipeRecord recipe;
} DecodedActor;
