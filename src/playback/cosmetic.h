/* An actor's cosmetic chains, cloth and hair in a client. They are stepped at the world's ticks as
 * its recipes arrive, and the results are kept, so they do not depend on when they are drawn. */
#pragma once
#include "wire/recipe_timeline.h"

typedef struct {
    uint32_t id;
    const Character *character;
    Row *state;
    int64_t tick; /* of the last step, or -1 if the next does not follow on from any */
    double lag;   /* ticks by which time scales have put its own clock behind the world's */
    /* The results of the last `count` ticks, in a ring. */
    float *results;
    int count, capacity;
} Cosmetic;

/* For a character with cosmetic parts. They go on from those of `old`, which may be NULL. */
Cosmetic cosmetic_new(uint32_t id, const Character *character, const Cosmetic *old);
void cosmetic_free(Cosmetic *cosmetic);

/* Has it keep the results of at least so many ticks. */
void cosmetic_keep(Cosmetic *cosmetic, int ticks);

typedef struct {
    RecipeTimeline *timeline;
    const uint32_t *carriers; /* for each of the character's levels, its actor's id, or 0 */
    Simd simd;
    Arena *scratch;
} CosmeticContext;

/* Steps up to LANES actors, with one character and one last tick, until `tick`. */
void cosmetics_advance(Cosmetic *const *batch, int count, int64_t tick,
                       const CosmeticContext *context);

/* For PoseInputs, in `scratch`: those at `tick`, or at the nearest that is kept. NULL if none is.
 */
const float *cosmetic_results(const Cosmetic *cosmetic, double tick, Arena *scratch);
