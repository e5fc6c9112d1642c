/* Interpolates between two moments of an actor by what it plays, and not by its poses. A client of
 * recipes draws with this, and a query for that client rewinds with it. */
#pragma once
#include "character/pose.h"

typedef struct {
    PoseInputs inputs;  /* its latched state has been through stage_list_reduce */
    const float *rates; /* for each op that samples: seconds of its clip in a tick */
} PoseKey;

/* Where a clip is, and how fast it moves, in seconds a tick. */
typedef struct {
    float time, rate;
} Playhead;

/* Whether a clip has played from one playhead to another in `ticks`, and has not been cut to it.
 * If so `advance` is by how many seconds, loops included. */
bool playhead_reaches(const Clip *clip, Playhead from, Playhead to, double ticks, double tick_rate,
                      double *advance);

/* A time within the clip, for one that has gone on past either end of a loop. */
float clip_wrap_time(const Clip *clip, double time);

Placement placement_between(Placement from, Placement to, float amount);

/* For keys of one character that are `ticks` apart. The result is in `scratch`, and may point to
 * what `from` does. It has the sets of physics that both have. */
PoseKey pose_between(const PoseKey *from, const PoseKey *to, float amount, double ticks,
                     Arena *scratch);

/* Of a chain of attached actors. Further down, one moves straight between its records. */
enum { MAX_ATTACHED_DEPTH = 8 };

/* The places of a joint and of what is attached to it, in world space. */
typedef struct {
    Placement joint, attached;
} AttachedKey;

/* Keeps what is attached on its `joint`, which moves in an arc and not straight between the keys.
 * Returns false, and leaves `placement`, unless it was in one place on the joint at both keys. */
bool attached_between(AttachedKey from, AttachedKey to, float amount, Placement joint,
                      Placement *placement);

/* In world space. -1 is the actor's origin. */
Placement pose_find_world_placement(const PoseInputs *inputs, int joint, Arena *scratch);
