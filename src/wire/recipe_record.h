/* One actor in a stream of recipes, as a decoder keeps it from record to record. It is all
 * integers, and needs no character. protocol/recipes.md specifies it. */
#pragma once
#include "base/memory.h"
#include "pose/offset_origins.h"
#include "wire/bits.h"

/* A number is its count times 2^-(level + its shift). Times are in ticks. */
enum { COARSEST_LEVEL = 4, START_LEVEL = 11, FINEST_LEVEL = 24 };
enum {
    POSITION_SHIFT = 0,
    ROTATION_SHIFT = 3,
    YAW_SHIFT = -4,
    INPUT_SHIFT = 1,
    TIME_SHIFT = -2,
    WEIGHT_SHIFT = 0,
};

/* An actor's numbers start with these. Its rig's inputs follow. */
enum { NUMBER_POSITION = 0, NUMBER_ROTATION = 3, NUMBER_ROOT_MOTION = 6, NUMBER_INPUTS = 9 };

enum { MAX_RECORD_INPUTS = 1 << 20, MAX_RECORD_OPS = 1 << 16, MAX_RECORD_COMMANDS = 16 };
enum { MAX_GAP = 1 << 24, MAX_POSE_DEPTH = 32, MAX_COUNTER_SIZE = 127 };

/* The orders of Exp-Golomb codes. */
enum { SKIP_ORDER = 2, WAKE_ORDER = 4, COUNT_ORDER = 11, VELOCITY_ORDER = 7, SIZE_ORDER = 2 };
enum { CLIP_ORDER = 3, OPS_ORDER = 2 };

#define COUNT_LIMIT (INT64_C(1) << 58)

/* A number that is predicted to move as it last did. */
typedef struct {
    int64_t count, velocity; /* the second is its change in the record's gap */
    int32_t size;            /* of recent residuals, in half bits. At 0 it is quiet. */
    bool is_given;           /* whole, in this record, and so has no residual */
} Counter;

typedef struct CodedPose CodedPose;

typedef struct {
    int16_t kind, layer;
    int32_t index;
    CodedPose *pose; /* a reference, for the kinds that name a slot */
    Counter time, weight;
} CodedOp;

typedef LIST(CodedOp) CodedOps;

/* An OffsetOrigin. Its gap is one tick. */
typedef struct {
    int references, level;
    int depth; /* of the deepest pose that it names, plus 1; or 0 */
    CodedOps sides[ORIGIN_SIDES];
} CodedOrigin;

typedef enum { BASE_ZERO, BASE_REST, BASE_OFFSET, BASE_VELOCITY } PoseBase;

typedef struct {
    uint32_t index; /* of a float in a pose's rows */
    int64_t count;
} PoseElement;

/* A base, plus elements in steps of 2^-level. Records share it, and only its rows change. */
struct CodedPose {
    int references, level, depth;
    PoseBase base;
    CodedOrigin *origin; /* a reference, until record_drop_origins */
    LIST(PoseElement) elements;
    Row *rows; /* NULL until wire/recipe_inputs.c needs them */
    int row_count;
    int32_t key; /* the encoder's: the pose_key of what it stands for */
};

/* An impulse's velocity, centre and radius. */
enum { COMMAND_FLOATS = 7 };

typedef struct {
    uint32_t part; /* from 1, or 0 for all */
    bool is_reset;
    float impulse[COMMAND_FLOATS];
} CodedCommand;

/* All zeroes is empty. */
typedef struct {
    int level;
    uint32_t gap;           /* ticks since the record before */
    uint32_t parent, joint; /* an actor's id and its joint, both from 1, or 0 */
    LIST(Counter) numbers;
    CodedOps ops;
    LIST(CodedCommand) commands;
} RecipeRecord;

void recipe_record_free(RecipeRecord *record);
void recipe_record_copy(RecipeRecord *to, const RecipeRecord *from);

/* Frees the chains of earlier poses that lie behind those of its own whose rows are made. */
void record_drop_origins(const RecipeRecord *record);

/* Release the poses that ops name, and keep the list's room. */
void coded_ops_clear(CodedOps *ops);
void coded_pose_release(CodedPose *pose);
void coded_origin_release(CodedOrigin *origin);

static inline bool op_kind_has_pose(int kind)
{
    return POOLED_KINDS >> kind & 1;
}

static inline int record_counter_count(const RecipeRecord *record)
{
    return record->numbers.count + 2 * record->ops.count;
}

/* The numbers, and then each op's time and weight. */
static inline Counter *record_counter(const RecipeRecord *record, int index)
{
    int among_ops = index - record->numbers.count;
    if (among_ops < 0)
        return &record->numbers.items[index];
    CodedOp *op = &record->ops.items[among_ops / 2];
    return among_ops % 2 ? &op->weight : &op->time;
}

/* 2^exponent, exactly, for one within the range of doubles. */
static inline double power_of_two(int exponent)
{
    uint64_t bits = (uint64_t)(1023 + exponent) << 52;
    double power;
    memcpy(&power, &bits, sizeof power);
    return power;
}

static inline double count_value(int64_t count, int level)
{
    return (double)count * power_of_two(-level);
}

/* The nearest count within the limit. What is not a number gives 0. */
static inline int64_t value_count(double value, int level)
{
    double count = value * power_of_two(level), most = (double)COUNT_LIMIT;
    return count == count ? (int64_t)(CLAMP(count, -most, most) + (count < 0 ? -0.5 : 0.5)) : 0;
}

/* The velocity of a clip at its own speed. */
static inline int64_t unit_velocity(int level, uint32_t gap)
{
    return (int64_t)gap << (level + TIME_SHIFT);
}

/* Carries a counter over a change of level, by `shift`, and of the gap, by the factor `stretch`. */
void counter_rescale(Counter *counter, int shift, double stretch);

static inline int counter_order(const Counter *counter)
{
    return MAX(counter->size - 3, 0) / 2;
}

static inline void counter_advance(Counter *counter, int64_t residual)
{
    int length = wide_bit_length(wide_zigzag(residual));
    counter->velocity += residual;
    counter->count += counter->velocity;
    counter->size = length ? (counter->size + 2 * length + 1) / 2 : counter->size / 2;
}

/* The actor's position and rotation, and its root motion's x, z and yaw in degrees. */
Placement record_placement(const RecipeRecord *record);
void record_root_motion(const RecipeRecord *record, double root_motion[3]);
