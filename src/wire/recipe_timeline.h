/* Keeps the recent records of a recipe subscription, and gives an actor's pose inputs at any time
 * among them. It needs neither Lua, JSON nor a World. protocol/recipes.md has the rules. */
#pragma once
#include "character/physics_set.h"
#include "character/pose.h"
#include "wire/decoder.h"

typedef struct RecipeTimeline RecipeTimeline;

/* Records are kept for `seconds` of the world's time, and always the last two of an actor. */
RecipeTimeline *recipe_timeline_new(const PoseKernels *kernels, double seconds);
void recipe_timeline_free(RecipeTimeline *timeline);

/* Changes those seconds. */
void recipe_timeline_keep(RecipeTimeline *timeline, double seconds);

/* Takes the frame that `decoder` has just read, whose encoding is ENCODING_RECIPE. It needs no
 * character yet. A new epoch drops all earlier records. */
void recipe_timeline_add(RecipeTimeline *timeline, const Decoder *decoder);

/* Gives the character for the rigs that have this DecodedRig.hash, in any epoch. It must live until
 * the timeline is freed, or is given NULL for the same hash. */
void recipe_timeline_define(RecipeTimeline *timeline, const char *hash, const Character *character);

typedef struct {
    /* With the authoritative physics' results, and NULL for the cosmetic set's. */
    PoseInputs inputs;
    Recipe earlier;      /* the same ops, one tick before: see pose/look_back.h */
    const double *cells; /* as PhysicsActor's, for the cosmetic set alone */
    double time_scale;   /* on the way to `tick`; likewise for the cosmetic set alone */
    Weather weather;
    uint32_t teleports;
    double root_motion[3];       /* x, z, and yaw in degrees */
    double tick;                 /* the one asked for, held within the actor's records */
    const PartCommand *commands; /* for the cosmetic set */
    int command_count;
} RecipeSample;

typedef enum {
    SAMPLE_FOUND,
    SAMPLE_NO_ACTOR,
    SAMPLE_NO_CHARACTER, /* recipe_timeline_define has not been given it */
    SAMPLE_MISMATCH,     /* the record cannot be evaluated with that character */
} SampleResult;

/* An actor at `tick`, which may have a fraction. It is held at its first and last records, and
 * before a teleport. The commands are those of its records after `since`, up to `tick`. What is
 * found is safe to evaluate, and lasts until `scratch` is rewound or the timeline is changed. */
SampleResult recipe_timeline_sample(RecipeTimeline *timeline, uint32_t id, double since,
                                    double tick, RecipeSample *sample, Arena *scratch);
