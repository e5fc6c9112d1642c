/* A recipe says how to make a pose: a short list of stack operations, leaves first. Graphs write
 * recipes, and anyone who needs the pose evaluates one, on any thread and without Lua. */
#pragma once
#include "pose/layer.h"
#include "pose/pool.h"

typedef enum {
    /* These push a term with the op's weight. */
    OP_SAMPLE,   /* clip `index` at `time` */
    OP_STORED,   /* the pool's slot `index` */
    OP_BELOW,    /* what the layers so far have made; at first, the rest pose */
    OP_IDENTITY, /* the additive pose that changes nothing */
    OP_BLEND,    /* the normalised sum of the top `index` terms, which it pops */
    /* These work on the results of OP_BLEND. */
    OP_ADD,    /* pops an additive pose, and adds `weight` of it to the next */
    OP_OFFSET, /* adds `weight` of the offset in slot `index` */
    OP_LAYER,  /* pops a pose, and lays it over the layers so far with `weight` */
    /* Replaces rotations with those of slot `index` that are not zero: in the top pose, or on an
     * empty stack in the layers so far. */
    OP_ROTATIONS,
} OpKind;

enum { NO_LAYER = -1 };

typedef struct {
    int16_t kind;
    int16_t layer; /* whose mask applies, or NO_LAYER */
    int32_t index;
    float time, weight;
} Op;

enum { POOLED_KINDS = 1 << OP_STORED | 1 << OP_OFFSET | 1 << OP_ROTATIONS };

static inline bool op_names_slot(const Op *op)
{
    return POOLED_KINDS >> op->kind & 1;
}

typedef struct {
    const Op *ops;
    int count;
} Recipe;

/* What the indexes in a character's recipes refer to. Immutable. */
typedef struct {
    const Skeleton *skeleton;
    const Clip *const *clips;
    const PoseLayer *layers;
} PoseLibrary;

typedef struct {
    const PoseKernels *kernels;
    const PoseLibrary *library;
    const PosePool *pool;
} Evaluator;

/* The pose left on the stack, or else what the layers made. It lives in `scratch`, and only
 * `groups` of it are defined. */
Row *recipe_evaluate(const Evaluator *evaluator, Recipe recipe, const bool *groups, Arena *scratch);

/* `weights` has one for each joint and then each scalar, or is NULL for no mask. */
PoseLayer pose_layer_build(Arena *arena, const Skeleton *skeleton, const float *weights,
                           bool additive, bool model_space);
