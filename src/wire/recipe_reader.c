#include "wire/recipe_reader.h"

typedef struct {
    BitReader bits;
    bool failed;
    const CodedOps *before; /* of the last record */
    CodedOrigin *origin;    /* the last that this record has had, as a reference */
} RecordReader;

static bool is_reading(const RecordReader *reader)
{
    return !reader->failed && !bits_failed(&reader->bits);
}

static bool get_flag(RecordReader *reader)
{
    return bits_get(&reader->bits, 1);
}

/* Out of range, it fails and gives `least`. */
static int64_t within(RecordReader *reader, int64_t value, int64_t least, int64_t most)
{
    reader->failed |= value < least || value > most;
    return value < least || value > most ? least : value;
}

static int64_t get_code(RecordReader *reader, int order, int64_t most)
{
    return within(reader, (int64_t)bits_get_wide_code(&reader->bits, order), 0, most);
}

static int64_t get_signed(RecordReader *reader, int order)
{
    return wide_unzigzag(bits_get_wide_code(&reader->bits, order));
}

static void check_counter(RecordReader *reader, Counter *counter)
{
    counter->count = within(reader, counter->count, -COUNT_LIMIT, COUNT_LIMIT);
    counter->velocity = within(reader, counter->velocity, -2 * COUNT_LIMIT, 2 * COUNT_LIMIT);
}

static Counter read_counter(RecordReader *reader, int64_t usual_count, int64_t usual_velocity)
{
    Counter counter = {usual_count, usual_velocity, .is_given = true};
    if (!get_flag(reader))
        return counter;
    counter.count = get_signed(reader, COUNT_ORDER);
    if (get_flag(reader)) {
        counter.velocity = get_signed(reader, VELOCITY_ORDER);
        counter.size = (int32_t)get_code(reader, SIZE_ORDER, MAX_COUNTER_SIZE);
    }
    check_counter(reader, &counter);
    return counter;
}

/* All but its pose. */
static CodedOp read_op(RecordReader *reader, int level, uint32_t gap)
{
    CodedOp op = {.kind = (int16_t)get_code(reader, 1, OP_ROTATIONS), .time.is_given = true};
    op.layer = (int16_t)(get_code(reader, 1, INT16_MAX) - 1);
    if (op.kind == OP_SAMPLE || op.kind == OP_BLEND)
        op.index = (int32_t)get_code(reader, op.kind == OP_SAMPLE ? CLIP_ORDER : 1, INT32_MAX);
    if (op.kind == OP_SAMPLE)
        op.time = read_counter(reader, 0, unit_velocity(level, gap));
    op.weight = read_counter(reader, value_count(1, level + WEIGHT_SHIFT), 0);
    return op;
}

static void read_side(RecordReader *reader, CodedOrigin *origin, CodedOps *side)
{
    for (int64_t left = get_code(reader, OPS_ORDER, MAX_RECORD_OPS); left && is_reading(reader);
         left--) {
        CodedOp op = read_op(reader, origin->level, 1);
        if (op_kind_has_pose(op.kind)) {
            int64_t at = get_code(reader, OPS_ORDER, reader->before->count - 1);
            op.pose = reader->failed ? NULL : reader->before->items[at].pose;
            if (!op.pose || op.pose->depth >= MAX_POSE_DEPTH) {
                reader->failed = true;
                return;
            }
            op.pose->references++;
            origin->depth = MAX(origin->depth, op.pose->depth + 1);
        }
        LIST_PUSH(*side, op);
    }
}

static int read_level(RecordReader *reader)
{
    return COARSEST_LEVEL + (int)bits_get(&reader->bits, 5);
}

static void read_origin(RecordReader *reader)
{
    coded_origin_release(reader->origin);
    CodedOrigin *origin = reader->origin = memory_new(sizeof *origin);
    *origin = (CodedOrigin){.references = 1, .level = read_level(reader)};
    for (int side = 0; side < ORIGIN_SIDES; side++)
        read_side(reader, origin, &origin->sides[side]);
}

static CodedPose *read_pose(RecordReader *reader)
{
    CodedPose *pose = memory_new(sizeof *pose);
    *pose = (CodedPose){.references = 1, .base = (PoseBase)bits_get(&reader->bits, 2)};
    if (pose->base >= BASE_OFFSET) {
        if (!reader->origin || get_flag(reader))
            read_origin(reader);
        pose->origin = reader->origin;
        pose->origin->references++;
        pose->depth = pose->origin->depth;
    }
    int64_t left = get_code(reader, 0, INT32_MAX), next = 0;
    if (!left)
        return pose;
    pose->level = read_level(reader);
    int order = (int)bits_get(&reader->bits, 5);
    for (; left && is_reading(reader); left--) {
        next += get_code(reader, 0, INT32_MAX - next);
        PoseElement element = {(uint32_t)next++, get_signed(reader, order)};
        LIST_PUSH(pose->elements, element);
    }
    return pose;
}

static void read_ops(RecordReader *reader, RecipeRecord *record)
{
    CodedOps before = record->ops;
    record->ops = (CodedOps){0};
    reader->before = &before;
    int64_t next = 0;
    for (int64_t left = get_code(reader, OPS_ORDER, MAX_RECORD_OPS); left && is_reading(reader);
         left--) {
        if (next < before.count && get_flag(reader)) {
            next += get_code(reader, 0, before.count - 1 - next);
            CodedOp kept = before.items[next++];
            if (kept.pose)
                kept.pose->references++;
            LIST_PUSH(record->ops, kept);
            continue;
        }
        CodedOp op = read_op(reader, record->level, record->gap);
        op.pose = op_kind_has_pose(op.kind) ? read_pose(reader) : NULL;
        LIST_PUSH(record->ops, op);
    }
    reader->before = NULL;
    coded_ops_clear(&before);
    free(before.items);
}

static void read_commands(RecordReader *reader, RecipeRecord *record)
{
    for (int64_t left = get_code(reader, 0, MAX_RECORD_COMMANDS); left; left--) {
        CodedCommand command = {.part = (uint32_t)get_code(reader, 0, INT32_MAX)};
        command.is_reset = get_flag(reader);
        for (int i = 0; !command.is_reset && i < COMMAND_FLOATS; i++) {
            uint32_t bits = bits_get(&reader->bits, 32);
            memcpy(&command.impulse[i], &bits, sizeof bits);
            reader->failed |= !isfinite(command.impulse[i]);
        }
        LIST_PUSH(record->commands, command);
    }
}

static void read_scales(RecordReader *reader, RecipeRecord *record)
{
    int level = record->level;
    uint32_t gap = record->gap;
    if (get_flag(reader))
        record->level =
            (int)within(reader, level + get_signed(reader, 1), COARSEST_LEVEL, FINEST_LEVEL);
    if (get_flag(reader))
        record->gap = 1 + (uint32_t)get_code(reader, 1, MAX_GAP - 1);
    for (int i = 0;
         (level != record->level || gap != record->gap) && i < record_counter_count(record); i++)
        counter_rescale(record_counter(record, i), record->level - level,
                        (double)record->gap / gap);
}

static void read_changes(RecordReader *reader, RecipeRecord *record)
{
    read_scales(reader, record);
    if (get_flag(reader))
        read_ops(reader, record);
    if (!get_flag(reader))
        return;
    record->parent = (uint32_t)get_code(reader, 0, UINT32_MAX);
    record->joint = (uint32_t)get_code(reader, 0, MAX_JOINTS);
    read_commands(reader, record);
}

static void read_motion(RecordReader *reader, RecipeRecord *record)
{
    int count = record_counter_count(record);
    /* How many quiet counters are passed over before one has a residual; -1 for all. */
    int64_t skip = get_flag(reader) ? get_code(reader, SKIP_ORDER, count) : -1;
    for (int i = 0; i < count; i++) {
        Counter *counter = record_counter(record, i);
        if (counter->is_given)
            continue;
        int64_t residual = 0;
        if (counter->size) {
            residual = get_signed(reader, counter_order(counter));
        } else if (skip-- == 0) {
            residual = get_signed(reader, WAKE_ORDER);
            skip = get_flag(reader) ? get_code(reader, 0, count) : -1;
        }
        counter_advance(counter, residual);
        check_counter(reader, counter);
    }
    reader->failed |= skip >= 0;
}

bool recipe_record_read(RecipeRecord *record, Bytes *bytes, int input_count, bool whole)
{
    RecordReader reader = {.bits.bytes = *bytes};
    if (whole) {
        recipe_record_free(record);
        record->level = START_LEVEL;
        record->gap = 1;
    }
    record->commands.count = 0;
    for (int i = 0; i < record_counter_count(record); i++)
        record_counter(record, i)->is_given = false;
    if (whole || get_flag(&reader))
        read_changes(&reader, record);
    for (int i = 0; whole && i < NUMBER_INPUTS + input_count && is_reading(&reader); i++)
        LIST_PUSH(record->numbers, read_counter(&reader, 0, 0));
    if (!whole)
        read_motion(&reader, record);
    coded_origin_release(reader.origin);
    if (!is_reading(&reader))
        return false;
    size_t size = (reader.bits.at + 7) / 8;
    *bytes = (Bytes){bytes->data + size, bytes->size - size};
    return true;
}
