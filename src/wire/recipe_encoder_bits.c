#include "wire/recipe_encoder_bits.h"

#include <assert.h>

#include "wire/recipe_encoder_poses.h"

typedef struct {
    Buffer *out;
    uint64_t pending; /* its low `count` bits are not yet in `out` */
    int count;
    const CodedOps *before;    /* of the last record; NULL in a whole one */
    const CodedOrigin *origin; /* the last that was written */
} RecordWriter;

static void put(RecordWriter *writer, uint32_t value, int count)
{
    assert(count >= 0 && count <= 32);
    writer->pending = writer->pending * (UINT64_C(1) << count) + value;
    for (writer->count += count; writer->count >= 8; writer->count -= 8)
        buffer_add_byte(writer->out, (uint8_t)(writer->pending >> (writer->count - 8)));
}

static bool put_flag(RecordWriter *writer, bool flag)
{
    put(writer, flag, 1);
    return flag;
}

static void put_code(RecordWriter *writer, uint64_t value, int order)
{
    uint64_t word = value + (UINT64_C(1) << order);
    int length = 2 * wide_bit_length(word) - 1 - order;
    assert(length > 0);
    for (; length > 64; length--)
        put(writer, 0, 1);
    if (length > 32)
        put(writer, (uint32_t)(word >> 32), length - 32);
    put(writer, (uint32_t)word, MIN(length, 32));
}

static void put_signed(RecordWriter *writer, int64_t value, int order)
{
    put_code(writer, wide_zigzag(value), order);
}

static void put_counter(RecordWriter *writer, const Counter *counter, int64_t usual_count,
                        int64_t usual_velocity)
{
    bool has_motion = counter->velocity != usual_velocity || counter->size;
    if (!put_flag(writer, has_motion || counter->count != usual_count))
        return;
    put_signed(writer, counter->count, COUNT_ORDER);
    if (!put_flag(writer, has_motion))
        return;
    put_signed(writer, counter->velocity, VELOCITY_ORDER);
    put_code(writer, (uint64_t)counter->size, SIZE_ORDER);
}

/* All but its pose. */
static void put_op(RecordWriter *writer, const CodedOp *op, int level, uint32_t gap)
{
    put_code(writer, (uint64_t)op->kind, 1);
    put_code(writer, (uint64_t)(op->layer + 1), 1);
    if (op->kind == OP_SAMPLE || op->kind == OP_BLEND)
        put_code(writer, (uint64_t)op->index, op->kind == OP_SAMPLE ? CLIP_ORDER : 1);
    if (op->kind == OP_SAMPLE)
        put_counter(writer, &op->time, 0, unit_velocity(level, gap));
    put_counter(writer, &op->weight, value_count(1, level + WEIGHT_SHIFT), 0);
}

static void put_level(RecordWriter *writer, int level)
{
    assert(level >= COARSEST_LEVEL && level < COARSEST_LEVEL + 32);
    put(writer, (uint32_t)(level - COARSEST_LEVEL), 5);
}

static void put_origin(RecordWriter *writer, const CodedOrigin *origin)
{
    writer->origin = origin;
    put_level(writer, origin->level);
    for (const CodedOps *side = origin->sides; side < origin->sides + ORIGIN_SIDES; side++) {
        put_code(writer, (uint64_t)side->count, OPS_ORDER);
        for (int i = 0; i < side->count; i++) {
            const CodedOp *op = &side->items[i];
            put_op(writer, op, origin->level, 1);
            if (!op->pose)
                continue;
            int at = 0;
            while (writer->before->items[at].pose != op->pose)
                at++;
            put_code(writer, (uint64_t)at, OPS_ORDER);
        }
    }
}

static void put_pose(RecordWriter *writer, const CodedPose *pose)
{
    put(writer, pose->base, 2);
    if (pose->base >= BASE_OFFSET &&
        (!writer->origin || put_flag(writer, pose->origin != writer->origin)))
        put_origin(writer, pose->origin);
    const PoseElement *elements = pose->elements.items;
    int count = pose->elements.count;
    put_code(writer, (uint64_t)count, 0);
    if (!count)
        return;
    int64_t lengths = 0;
    for (int i = 0; i < count; i++)
        lengths += wide_bit_length(wide_zigzag(elements[i].count));
    int order = (int)MIN(lengths / count, 31);
    put_level(writer, pose->level);
    put(writer, (uint32_t)order, 5);
    for (int i = 0; i < count; i++) {
        put_code(writer, elements[i].index - (i ? elements[i - 1].index + 1 : 0), 0);
        put_signed(writer, elements[i].count, order);
    }
}

/* `kept` is NULL in a whole record. */
static void put_ops(RecordWriter *writer, const RecipeRecord *record, const int *kept)
{
    put_code(writer, (uint64_t)record->ops.count, OPS_ORDER);
    for (int i = 0, next = 0; i < record->ops.count; i++) {
        if (kept && next < writer->before->count && put_flag(writer, kept[i] >= 0)) {
            put_code(writer, (uint64_t)(kept[i] - next), 0);
            next = kept[i] + 1;
            continue;
        }
        const CodedOp *op = &record->ops.items[i];
        put_op(writer, op, record->level, record->gap);
        CodedPose *alone = op->pose && op->pose->depth && !kept ? coded_pose_alone(op->pose) : NULL;
        if (op->pose)
            put_pose(writer, alone ? alone : op->pose);
        coded_pose_release(alone);
    }
}

static bool has_news(const RecipeRecord *last, const RecipeRecord *next)
{
    return next->parent != last->parent || next->joint != last->joint || next->commands.count;
}

static void put_changes(RecordWriter *writer, const RecipeRecord *last, const RecipeRecord *next,
                        const int *kept, bool has_other_ops)
{
    if (put_flag(writer, next->level != last->level))
        put_signed(writer, next->level - last->level, 1);
    if (put_flag(writer, next->gap != last->gap))
        put_code(writer, next->gap - 1, 1);
    if (put_flag(writer, has_other_ops))
        put_ops(writer, next, kept);
    if (!put_flag(writer, has_news(last, next)))
        return;
    put_code(writer, next->parent, 0);
    put_code(writer, next->joint, 0);
    put_code(writer, (uint64_t)next->commands.count, 0);
    for (int i = 0; i < next->commands.count; i++) {
        const CodedCommand *command = &next->commands.items[i];
        uint32_t bits[COMMAND_FLOATS];
        memcpy(bits, command->impulse, sizeof bits);
        put_code(writer, command->part, 0);
        put_flag(writer, command->is_reset);
        for (int part = 0; !command->is_reset && part < COMMAND_FLOATS; part++)
            put(writer, bits[part], 32);
    }
}

void recipe_write_whole(const RecipeRecord *record, Buffer *out)
{
    RecordWriter writer = {.out = out};
    put_changes(&writer, &(RecipeRecord){.level = START_LEVEL, .gap = 1}, record, NULL, true);
    for (int i = 0; i < record->numbers.count; i++)
        put_counter(&writer, &record->numbers.items[i], 0, 0);
    put(&writer, 0, -writer.count & 7);
}

typedef struct {
    int64_t value;
    int order; /* -1 for a quiet counter */
} Residual;

/* Gives `next`, which has its count, the rest of its state. */
static Residual follow(Counter last, Counter *next, int shift, double stretch)
{
    if (shift || stretch != 1)
        counter_rescale(&last, shift, stretch);
    Residual residual = {next->count - last.count - last.velocity,
                         last.size ? counter_order(&last) : -1};
    counter_advance(&last, residual.value);
    *next = last;
    return residual;
}

/* Says how many quiet counters from `at` on come before one with a residual, if any has. */
static void put_skip(RecordWriter *writer, const Residual *at, const Residual *end, int order)
{
    uint64_t skip = 0;
    for (; at < end && (at->order >= 0 || !at->value); at++)
        skip += at->order < 0;
    if (put_flag(writer, at < end))
        put_code(writer, skip, order);
}

void recipe_write_delta(const RecipeRecord *last, RecipeRecord *next, const int *kept, Buffer *out,
                        Arena *scratch)
{
    Residual *residuals = ARENA_TAKE(scratch, Residual, record_counter_count(next)),
             *end = residuals;
    int shift = next->level - last->level;
    double stretch = (double)next->gap / last->gap;
    bool has_other_ops = next->ops.count != last->ops.count;
    for (int i = 0; i < next->numbers.count; i++)
        *end++ = follow(last->numbers.items[i], &next->numbers.items[i], shift, stretch);
    for (int i = 0; i < next->ops.count; i++) {
        has_other_ops |= kept[i] < 0;
        if (kept[i] < 0)
            continue;
        *end++ = follow(last->ops.items[kept[i]].time, &next->ops.items[i].time, shift, stretch);
        *end++ =
            follow(last->ops.items[kept[i]].weight, &next->ops.items[i].weight, shift, stretch);
    }
    RecordWriter writer = {out, .before = &last->ops};
    if (put_flag(&writer, shift || stretch != 1 || has_other_ops || has_news(last, next)))
        put_changes(&writer, last, next, kept, has_other_ops);
    put_skip(&writer, residuals, end, SKIP_ORDER);
    for (const Residual *at = residuals; at < end; at++) {
        if (at->order >= 0 || at->value)
            put_signed(&writer, at->value, at->order < 0 ? WAKE_ORDER : at->order);
        if (at->order < 0 && at->value)
            put_skip(&writer, at + 1, end, 0);
    }
    put(&writer, 0, -writer.count & 7);
}
