/* Codes the pooled poses of a recipe: against the rest pose, or as what an offset was made from. */
#pragma once
#include "wire/recipe_inputs.h"

/* For the poses of one record. */
typedef struct {
    const RecipeLayout *layout;
    const OffsetOrigins *origins; /* or NULL */
    const CodedOps *before;       /* the last record's, whose poses an origin may name */
    int level;                    /* the record's */
    Arena *scratch;
    CodedOrigin *last; /* the origin of the last pose, which holds the reference */
} PoseCoder;

/* With one reference. `key` is the pose_key of `rows`. */
CodedPose *pose_coder_code(PoseCoder *coder, OpKind kind, const Row *rows, int32_t key);

/* Whether a pose that has been sent is fine enough for a record of that level. */
bool coded_pose_suits(const CodedPose *pose, int level);

/* The same rows, near enough, without naming any other pose. They must have been made. */
CodedPose *coded_pose_alone(const CodedPose *pose);

/* The count for a time of a clip that has looped `loops` times. Rounding never takes it over a
 * step of the clip or past an end. */
int64_t clip_time_count(const RecipeLayout *layout, const Clip *clip, float time, double loops,
                        int level);

/* A weight that is not 0 stays so, since a blend divides by the sum of its own. */
static inline int64_t weight_count(double weight, int level)
{
    int64_t count = value_count(weight, level);
    return count || !(weight > 0) ? count : 1;
}
