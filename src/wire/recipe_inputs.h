/* Turns a record of a stream of recipes into what a pose is evaluated from. The encoder does the
 * same, to see what its clients will. */
#pragma once
#include "character/pose_between.h"
#include "rig/stage_spans.h"
#include "wire/recipe_record.h"

enum { TIME_SCALE_CELL = -1 };

/* What the inputs of a character's records are: the floats of the spans, the results of its
 * authoritative physics, and for cosmetic physics the cells that it reads and the time scale. */
typedef struct {
    const Character *character;
    const PoseKernels *kernels;
    StateSpans spans;
    const int *cells; /* TIME_SCALE_CELL comes last, if there are cosmetic parts */
    int cell_count, input_count;
} RecipeLayout;

RecipeLayout recipe_layout_build(Arena *arena, const Character *character,
                                 const PoseKernels *kernels);

/* The key is in `scratch`, and points into the record's poses. Returns false if the record does not
 * fit the character, or its ops are not a recipe. */
bool record_pose_key(const RecipeRecord *record, const RecipeLayout *layout, PoseKey *key,
                     Arena *scratch);

/* One of the layout's cells, for a record that fits. */
double record_cell(const RecipeRecord *record, const RecipeLayout *layout, int index);

/* The time in its clip, for the count of an op's. */
float record_clip_time(const RecipeLayout *layout, const Clip *clip, int64_t count, int level);

/* What a pose's elements are added to, in `scratch`; or NULL if its origin does not fit. */
Row *coded_pose_base(const CodedPose *pose, const RecipeLayout *layout, Arena *scratch);
