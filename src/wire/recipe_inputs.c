#include "wire/recipe_inputs.h"

#include "character/physics_set.h"
#include "pose/additive.h"
#include "pose/look_back.h"

RecipeLayout recipe_layout_build(Arena *arena, const Character *character,
                                 const PoseKernels *kernels)
{
    RecipeLayout layout = {character, kernels,
                           .spans = stage_list_spans(&character->rigging, arena)};
    bool *is_read = ARENA_NEW(arena, bool, character->graph.cell_count);
    int *cells = ARENA_TAKE(arena, int, character->graph.cell_count + 1);
    physics_set_mark_cells(&character->physics[PHYSICS_COSMETIC], is_read);
    for (int cell = 0; cell < character->graph.cell_count; cell++) {
        if (is_read[cell])
            cells[layout.cell_count++] = cell;
    }
    if (character->physics[PHYSICS_COSMETIC].state_rows)
        cells[layout.cell_count++] = TIME_SCALE_CELL;
    layout.cells = cells;
    layout.input_count =
        RESULT_FLOATS * character->physics[PHYSICS_AUTHORITATIVE].result_count + layout.cell_count;
    for (int i = 0; i < layout.spans.count; i++)
        layout.input_count += layout.spans.items[i].count;
    return layout;
}

/* A term on the stack that is not the result of a blend, and so may not be changed. */
enum { PLAIN_TERM = NO_LAYER - 1 };

/* The stack has the layer of each blend, since only that layer's joints are defined in it. */
static bool check_op(const Character *character, const Op *op, int16_t *stack, int *depth)
{
    if (op->layer >= character->graph.layer_names.count)
        return false;
    bool has_own_top = *depth && stack[*depth - 1] == op->layer;
    switch ((OpKind)op->kind) {
    case OP_BLEND:
        if (op->index < 1 || op->index > *depth)
            return false;
        for (int i = 0; i < op->index; i++) {
            if (stack[--*depth] != PLAIN_TERM && stack[*depth] != op->layer)
                return false;
        }
        stack[(*depth)++] = op->layer;
        return true;
    case OP_ADD:
        return has_own_top && --*depth && stack[*depth - 1] == op->layer;
    case OP_OFFSET:
        return has_own_top;
    case OP_LAYER:
        --*depth;
        return has_own_top && op->layer != NO_LAYER;
    case OP_ROTATIONS:
        return has_own_top || !*depth;
    default:
        stack[(*depth)++] = PLAIN_TERM;
        return op->kind != OP_SAMPLE || op->index < character->clip_count;
    }
}

static bool check_ops(const Character *character, Recipe recipe, Arena *scratch)
{
    int16_t *stack = ARENA_TAKE(scratch, int16_t, recipe.count);
    int depth = 0;
    for (int i = 0; i < recipe.count; i++) {
        if (!check_op(character, &recipe.ops[i], stack, &depth))
            return false;
    }
    return !depth || (depth == 1 && stack[0] == NO_LAYER);
}

static bool make_rows(CodedPose *pose, const RecipeLayout *layout, Arena *scratch)
{
    const Skeleton *skeleton = layout->character->skeleton;
    if (pose->rows)
        return pose->row_count == skeleton->row_count;
    ArenaMark mark = arena_mark(scratch);
    float *floats = (float *)coded_pose_base(pose, layout, scratch);
    for (int i = 0; floats && i < pose->elements.count; i++) {
        PoseElement element = pose->elements.items[i];
        if (element.index >= (uint32_t)(LANES * skeleton->row_count))
            floats = NULL;
        else
            floats[element.index] += (float)count_value(element.count, pose->level);
    }
    if (floats)
        pose->rows = memcpy(memory_new(pose_size(skeleton)), floats, pose_size(skeleton));
    pose->row_count = skeleton->row_count;
    arena_rewind(scratch, mark);
    return pose->rows != NULL;
}

/* OP_ROTATIONS uses them as they are. */
static Row *with_unit_rotations(const Skeleton *skeleton, const Row *rows, Arena *scratch)
{
    Row *copy = pose_copy(scratch, skeleton, rows);
    for (int joint = 0; joint < skeleton->joint_count; joint++) {
        Quat rotation = pose_rotation(copy, joint);
        floats_normalize(rotation.raw, 4);
        pose_set_rotation(copy, joint, rotation);
    }
    return copy;
}

static double seconds_of(const RecipeLayout *layout, int64_t count, int level)
{
    return count_value(count, level + TIME_SHIFT) / layout->character->graph.tick_rate;
}

float record_clip_time(const RecipeLayout *layout, const Clip *clip, int64_t count, int level)
{
    return clip_wrap_time(clip, seconds_of(layout, count, level));
}

/* Gives the key its character, evaluator, recipe and rates. */
static bool resolve_ops(const CodedOps *coded, int level, uint32_t gap, const RecipeLayout *layout,
                        PoseKey *key, Arena *scratch)
{
    const Character *character = layout->character;
    if (coded->count > character->graph.max_ops)
        return false;
    Op *ops = ARENA_TAKE(scratch, Op, coded->count);
    float *rates = ARENA_TAKE(scratch, float, coded->count);
    PosePool *pool = ARENA_TAKE(scratch, PosePool, 1);
    *pool = (PosePool){.poses.items = ARENA_TAKE(scratch, Row *, coded->count)};
    Evaluator *evaluator = ARENA_TAKE(scratch, Evaluator, 1);
    *evaluator = (Evaluator){layout->kernels, &character->library, pool};
    *key = (PoseKey){{character, evaluator, .recipe = {ops, coded->count}}, rates};
    for (int i = 0; i < coded->count; i++) {
        const CodedOp *op = &coded->items[i];
        ops[i] = (Op){op->kind, op->layer, op->index, 0,
                      (float)count_value(op->weight.count, level + WEIGHT_SHIFT)};
        rates[i] = 0;
        if (op->kind == OP_SAMPLE && op->index < character->clip_count) {
            ops[i].time = record_clip_time(layout, character->library.clips[op->index],
                                           op->time.count, level);
            rates[i] = (float)(seconds_of(layout, op->time.velocity, level) / gap);
        }
        if (!op->pose)
            continue;
        if (!make_rows(op->pose, layout, scratch))
            return false;
        pool->poses.items[pool->poses.count++] =
            op->kind == OP_ROTATIONS
                ? with_unit_rotations(character->skeleton, op->pose->rows, scratch)
                : op->pose->rows;
        ops[i].index = pool->poses.count;
    }
    return check_ops(character, key->inputs.recipe, scratch);
}

typedef struct {
    const Row *now, *before;
} MovingPose;

static bool pose_side(const CodedOrigin *origin, int side, const RecipeLayout *layout,
                      MovingPose *poses, Arena *scratch)
{
    const CodedOps *coded = &origin->sides[side];
    PoseKey key;
    if (!resolve_ops(coded, origin->level, 1, layout, &key, scratch))
        return false;
    Recipe now = key.inputs.recipe;
    Op *earlier = arena_copy(scratch, now.ops, sizeof(Op) * (size_t)now.count);
    for (int i = 0; i < now.count; i++) {
        earlier[i].time -= key.rates[i];
        earlier[i].weight -=
            (float)count_value(coded->items[i].weight.velocity, origin->level + WEIGHT_SHIFT);
    }
    Recipe before =
        recipe_look_back(&layout->character->library, now, (Recipe){earlier, now.count}, scratch);
    *poses = (MovingPose){recipe_evaluate(key.inputs.evaluator, now, NULL, scratch),
                          recipe_evaluate(key.inputs.evaluator, before, NULL, scratch)};
    return true;
}

/* As graph/fade.c measures them. */
Row *coded_pose_base(const CodedPose *pose, const RecipeLayout *layout, Arena *scratch)
{
    const Skeleton *skeleton = layout->character->skeleton;
    if (pose->base == BASE_ZERO)
        return arena_zeroed(scratch, pose_size(skeleton));
    if (pose->base == BASE_REST)
        return pose_copy(scratch, skeleton, skeleton->rest);
    MovingPose old, next;
    if (!pose_side(pose->origin, ORIGIN_OLD, layout, &old, scratch) ||
        !pose_side(pose->origin, ORIGIN_NEW, layout, &next, scratch))
        return NULL;
    if (pose->base == BASE_OFFSET)
        return pose_measure_offset(scratch, skeleton, next.before, old.now);
    Row *velocity = pose_measure_offset(scratch, skeleton, old.before, old.now);
    pose_subtract_rows(skeleton, velocity,
                       pose_measure_offset(scratch, skeleton, next.before, next.now));
    return velocity;
}

/* Returns the counter after those that it read. */
static const Counter *read_inputs(const Counter *inputs, int level, float *out, int count,
                                  bool is_unit)
{
    for (int i = 0; i < count; i++)
        out[i] = (float)count_value(inputs[i].count, level + INPUT_SHIFT);
    if (is_unit)
        floats_normalize(out, count);
    return inputs + count;
}

bool record_pose_key(const RecipeRecord *record, const RecipeLayout *layout, PoseKey *key,
                     Arena *scratch)
{
    if (record->numbers.count != NUMBER_INPUTS + layout->input_count ||
        !resolve_ops(&record->ops, record->level, record->gap, layout, key, scratch))
        return false;
    const Counter *next = record->numbers.items + NUMBER_INPUTS;
    float *latched = arena_zeroed(scratch, layout->character->rigging.latched_size);
    for (int i = 0; i < layout->spans.count; i++) {
        const StateSpan *span = &layout->spans.items[i];
        next = read_inputs(next, record->level, latched + span->first, span->count,
                           span_is_unit(span));
    }
    const Physics *physics = &layout->character->physics[PHYSICS_AUTHORITATIVE];
    float *results = ARENA_TAKE(scratch, float, RESULT_FLOATS * physics->result_count);
    for (ptrdiff_t i = 0; i < physics->result_count; i++)
        next = read_inputs(next, record->level, results + RESULT_FLOATS * i, RESULT_FLOATS,
                           physics->results[i].is_rotation);
    key->inputs.latched = latched;
    key->inputs.results[PHYSICS_AUTHORITATIVE] = physics->result_count ? results : NULL;
    key->inputs.placement = record_placement(record);
    return true;
}

double record_cell(const RecipeRecord *record, const RecipeLayout *layout, int index)
{
    return count_value(
        record->numbers.items[record->numbers.count - layout->cell_count + index].count,
        record->level + INPUT_SHIFT);
}
