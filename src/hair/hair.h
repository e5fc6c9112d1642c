/* The definitions of strand hair. It shares the substeps, weather and colliders of chains, but has
 * a strand in each SIMD lane, and is not written into the pose. */
#pragma once
#include "hair/strand_data.h"
#include "hair/strand_point.h"
#include "physics/physics.h"

/* load/settings.c names them for scripts. */
typedef enum {
    HAIR_STIFFNESS,
    HAIR_BENDING,
    HAIR_DAMPING,
    HAIR_GRAVITY,
    HAIR_WIND,
    HAIR_RADIUS,
    HAIR_WEIGHT,
    HAIR_FADE,
    HAIR_INERTIA,
    HAIR_DETAIL,
    HAIR_SETTING_COUNT,
} HairSetting;

enum { HAIR_GUIDES = 3 };

typedef struct {
    int source; /* its place in the file */
    int points;
    /* The nearest strands of earlier blocks, which it follows when it is not simulated. */
    int guides[HAIR_GUIDES];
    float weights[HAIR_GUIDES];
} HairStrand;

/* A strand's root and tip, by which it is near to another. */
typedef struct {
    float at[6];
    int index;
    int axis, children[2]; /* in a k-d tree; -1 for no child */
} StrandKey;

struct Hair {
    int frame;
    Value at_root[HAIR_SETTING_COUNT], at_tip[HAIR_SETTING_COUNT], flow[3];
    int *colliders;
    const int *levels; /* the colliders that are levels, which are not among those */
    int collider_count, level_count;
    double settle; /* seconds */
    bool sleeps;
    /* Derived by hair_prepare. Strands are in an order of which every start covers the head. */
    int strand_count, block_count;
    int points; /* of the strand with most */
    const HairStrand *strands;
    float reach; /* no point gets further from the joint */
    const StrandKey *keys;
    const int *rank_of_source;
    const Row *style;
    uint64_t style_hash;
    bool needs_passes; /* leaving one of its colliders can mean entering another */
    int first_row;     /* in an actor's state */
};

/* Where strands come from, and how they are put on their joint. */
typedef struct {
    const StrandPoint *points;
    int count;
    int resample;        /* points for each strand, or 0 to keep its own */
    Transform transform; /* into model space at rest, or with `on_joint` onto the joint's axes */
    bool on_joint;
} HairSource;

/* Completes a definition, and makes room for it in the state. `cells` are an actor's at its start.
 */
void hair_prepare(Arena *arena, Physics *physics, Hair *hair, const HairSource *source,
                  const double *cells);

/* The start of a hair's state. Its obstacles, as the last tick left them, follow; then the blocks.
 */
typedef struct {
    int32_t started;    /* 0 makes the next step put it at rest in its style */
    int32_t sweeps;     /* whether the next step may move the obstacles on from where they are */
    int32_t blocks;     /* that are simulated */
    uint32_t tick;      /* of the last step, wrapped */
    uint32_t wake_hash; /* of what acted on it */
    float still;        /* seconds that it has not moved for */
    float growth;       /* of the joint; all that follows is at its size at rest */
    Ramp weight, radius;
    Placement actor, joint; /* the joint's is in model space */
} HairState;

int hair_head_rows(const Hair *hair);
int hair_state_rows(const Hair *hair);

/* `state` is that of the whole set of physics, here and below. */
static inline HairState *hair_state(const Hair *hair, Row *state)
{
    return (HairState *)(state + hair->first_row);
}

typedef struct HairLevel HairLevel;

/* A tick of one head, ready to be run. */
typedef struct {
    const Hair *hair;
    HairState *state;
    Row *motion;
    int blocks;    /* to run: none if it sleeps */
    float seconds; /* of a substep */
    StrandSettings settings;
    const StrandSubstep *substeps;
    const StrandObstacle *obstacles;
    const HairLevel *levels; /* those within reach, which only the processor can meet */
    int level_count;
} HairStep;

typedef struct {
    const Physics *physics;
    PhysicsActor actor;
    const Transform *joints; /* in model space */
    const Substeps *substeps;
    int64_t tick;
    Simd simd;
} HairInputs;

/* Any number of ticks may have been skipped since the last: the hair moved rigidly with its joint
 * meanwhile. What the result points to is in `scratch`. */
HairStep hair_begin_step(const Hair *hair, const HairInputs *inputs, Arena *scratch);

/* Runs some of its blocks, which other threads may do at once for others. Returns the square of the
 * furthest that a point moved in the last substep; the most of those ends the step. */
float hair_run_blocks(const HairStep *step, Simd simd, int first, int end);
void hair_end_step(const HairStep *step, float furthest);

/* Something other than the processor that runs all of a step's blocks. */
typedef struct HairDevice HairDevice;
struct HairDevice {
    /* Returns false, having changed nothing, if it could not. Any thread may call it. */
    bool (*run)(HairDevice *device, const HairStep *step, float *furthest);
};

/* A frame in model space, with how many times its size at rest it is for a scale. That is negative
 * along a mirrored axis. */
Transform hair_frame(const Physics *physics, int frame, const Transform *joints);

/* The points of the first `strand_count` strands, along the joint's axes and at its size at rest,
 * in `scratch`. Those that are not simulated follow their guides. */
const Row *hair_trace(const Hair *hair, const Row *state, int strand_count, Simd simd,
                      Arena *scratch);

static inline Vec3 hair_point(const Hair *hair, const Row *traced, int strand, int point)
{
    const Row *rows = traced + 3 * (strand / LANES * hair->points + point);
    return VEC3(rows[0].lane[strand % LANES], rows[1].lane[strand % LANES],
                rows[2].lane[strand % LANES]);
}

/* The strands before `limit` that are nearest to one, in order, which is not itself among them. It
 * fills in for any that are lacking. */
void hair_find_nearest(const Hair *hair, int strand, int limit, int nearest[HAIR_GUIDES]);
