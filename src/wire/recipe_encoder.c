#include "wire/recipe_encoder.h"

#include <assert.h>

#include "wire/recipe_encoder_bits.h"
#include "wire/recipe_encoder_error.h"
#include "wire/recipe_encoder_poses.h"

/* Parts of the precision: the error that is allowed, which leaves room for a client's rounding and
 * for poses that a whole record sends alone; and the error below which coarser steps would do. */
static const double ALLOWED = 0.9, CALM = 0.35;
enum { CALM_RECORDS = 4 };

/* A clip that has looped for longer starts again as a new op, so that its count stays short. */
static const double LONGEST_LOOPING = 600;

/* The length of a projected rotation, past which its negation's is sent. */
static const double LONGEST_PROJECTION = 2;

/* How an op of the frame stands to the last record's. */
typedef struct {
    int kept; /* or -1 */
    double loops;
    int32_t key;
} OpMatch;

typedef struct {
    const RecipeFrame *frame;
    const RecipeRecord *last;
    uint32_t gap;
    const OpMatch *matches;
    const double *inputs;
    const bool *is_weight; /* for each input */
    const Row *pose;       /* the true one */
} RecordDraft;

static float rate_of(const PlayedRecipe *played, int op)
{
    return played->inputs.recipe.ops[op].time - played->earlier[op].time;
}

static bool clip_goes_on(const RecordDraft *draft, const CodedOp *old, int index, double *loops)
{
    const RecipeFrame *frame = draft->frame;
    const Character *character = frame->layout->character;
    const Op *op = &frame->played->inputs.recipe.ops[index];
    const Clip *clip = character->library.clips[op->index];
    double tick_rate = character->graph.tick_rate, advance;
    double unit = count_value(1, draft->last->level + TIME_SHIFT) / tick_rate;
    double played = (double)old->time.count * unit;
    Playhead from = {clip_wrap_time(clip, played),
                     (float)((double)old->time.velocity * unit / draft->last->gap)};
    Playhead to = {op->time, rate_of(frame->played, index)};
    /* A clip without a rate of its own is scrubbed, and its last velocity says little. */
    if (!playhead_reaches(clip, from, to, draft->gap, tick_rate, &advance) &&
        !playhead_reaches(clip, (Playhead){from.time, to.rate}, to, draft->gap, tick_rate,
                          &advance))
        return false;
    *loops = clip->duration > 0 ? floor((played + advance - op->time) / clip->duration + 0.5) : 0;
    return fabs(*loops) * clip->duration <= LONGEST_LOOPING;
}

static const OpMatch *match_ops(const RecordDraft *draft)
{
    const PoseInputs *inputs = &draft->frame->played->inputs;
    const CodedOps *before = &draft->last->ops;
    OpMatch *matches = ARENA_TAKE(draft->frame->scratch, OpMatch, inputs->recipe.count);
    for (int i = 0, next = 0; i < inputs->recipe.count; i++) {
        const Op *op = &inputs->recipe.ops[i];
        OpMatch match = {.kept = -1};
        if (op_names_slot(op))
            match.key = pose_key(inputs->character->skeleton,
                                 pool_pose(inputs->evaluator->pool, op->index));
        for (int at = next; match.kept < 0 && at < before->count; at++) {
            const CodedOp *old = &before->items[at];
            if (old->kind == op->kind && old->layer == op->layer &&
                (old->pose ? old->pose->key == match.key : old->index == op->index) &&
                (op->kind != OP_SAMPLE || clip_goes_on(draft, old, i, &match.loops)))
                match.kept = at;
        }
        match.loops = match.kept < 0 ? 0 : match.loops;
        next = match.kept < 0 ? next : match.kept + 1;
        matches[i] = match;
    }
    return matches;
}

/* In the order of the layout's. */
static void gather_inputs(RecordDraft *draft)
{
    const RecipeFrame *frame = draft->frame;
    const RecipeLayout *layout = frame->layout;
    const PoseInputs *inputs = &frame->played->inputs;
    if (!layout->input_count)
        return;
    double *all = ARENA_TAKE(frame->scratch, double, layout->input_count), *next = all;
    bool *is_weight = ARENA_NEW(frame->scratch, bool, layout->input_count);
    const float *latched =
        stage_list_reduce(&layout->character->rigging, inputs->latched, frame->scratch);
    for (int i = 0; i < layout->spans.count; i++) {
        const StateSpan *span = &layout->spans.items[i];
        is_weight[next - all] = span->role == ROLE_WEIGHT;
        for (int at = span->first; at < span->first + span->count; at++)
            *next++ = latched[at];
    }
    const Physics *physics = &layout->character->physics[PHYSICS_AUTHORITATIVE];
    const float *results = inputs->results[PHYSICS_AUTHORITATIVE];
    for (int i = 0; i < RESULT_FLOATS * physics->result_count; i++)
        *next++ = results ? results[i] : 0;
    for (int i = 0; i < layout->cell_count; i++)
        *next++ = layout->cells[i] == TIME_SCALE_CELL ? frame->played->time_scale
                                                      : frame->played->cells[layout->cells[i]];
    draft->inputs = all;
    draft->is_weight = is_weight;
}

/* Of the two quaternions, the one that goes on from the last record's, while its projection is
 * short. */
static Quat rotation_to_send(const RecordDraft *draft)
{
    Quat rotation = draft->frame->actor->placement.rotation;
    if (draft->last->numbers.count)
        rotation = quat_align(rotation, record_placement(draft->last).rotation);
    bool is_long = 1 - rotation.w > LONGEST_PROJECTION * LONGEST_PROJECTION * (1 + rotation.w);
    return is_long || !draft->last->numbers.count ? quat_align(rotation, QUAT_IDENTITY) : rotation;
}

static void count_numbers(const RecordDraft *draft, RecipeRecord *next)
{
    const EncodedActor *actor = draft->frame->actor;
    int level = next->level, input_count = draft->frame->layout->input_count;
    Counter *numbers = ARENA_NEW(draft->frame->scratch, Counter, NUMBER_INPUTS + input_count);
    Quat rotation = rotation_to_send(draft);
    for (int i = 0; i < 3; i++) {
        numbers[NUMBER_POSITION + i].count =
            value_count(actor->placement.position.raw[i], level + POSITION_SHIFT);
        numbers[NUMBER_ROTATION + i].count =
            value_count(rotation.raw[i] / (1.0 + rotation.w), level + ROTATION_SHIFT);
        numbers[NUMBER_ROOT_MOTION + i].count =
            value_count(actor->root_motion[i], level + (i < 2 ? POSITION_SHIFT : YAW_SHIFT));
    }
    for (int i = 0; i < input_count; i++)
        numbers[NUMBER_INPUTS + i].count = draft->is_weight[i]
                                               ? weight_count(draft->inputs[i], level + INPUT_SHIFT)
                                               : value_count(draft->inputs[i], level + INPUT_SHIFT);
    next->numbers.items = numbers;
    next->numbers.count = NUMBER_INPUTS + input_count;
}

static void count_ops(const RecordDraft *draft, RecipeRecord *next, int *kept)
{
    const RecipeFrame *frame = draft->frame;
    const PoseInputs *inputs = &frame->played->inputs;
    const Character *character = inputs->character;
    const PosePool *pool = inputs->evaluator->pool;
    PoseCoder coder = {frame->layout, pool->origins, &draft->last->ops, next->level,
                       .scratch = frame->scratch};
    next->ops.items = ARENA_TAKE(frame->scratch, CodedOp, inputs->recipe.count);
    for (int i = 0; i < inputs->recipe.count; i++) {
        const Op *op = &inputs->recipe.ops[i];
        OpMatch match = draft->matches[i];
        CodedOp coded = {op->kind, op->layer, .index = op_names_slot(op) ? 0 : op->index};
        coded.weight.count = op->kind == OP_OFFSET
                                 ? value_count(op->weight, next->level + WEIGHT_SHIFT)
                                 : weight_count(op->weight, next->level + WEIGHT_SHIFT);
        if (op->kind == OP_SAMPLE) {
            coded.time.count = clip_time_count(frame->layout, character->library.clips[op->index],
                                               op->time, match.loops, next->level);
            coded.time.velocity =
                value_count(rate_of(frame->played, i) * character->graph.tick_rate * next->gap,
                            next->level + TIME_SHIFT);
        }
        kept[i] = match.kept;
        coded.pose = match.kept < 0 ? NULL : draft->last->ops.items[match.kept].pose;
        if (coded.pose && coded_pose_suits(coded.pose, next->level)) {
            coded.pose->references++;
        } else if (op_names_slot(op)) {
            coded.pose =
                pose_coder_code(&coder, (OpKind)op->kind, pool_pose(pool, op->index), match.key);
            kept[i] = -1;
        }
        next->ops.items[next->ops.count++] = coded;
    }
}

/* Fills `next`, in scratch but for its poses, at its level. Returns its recipe_error. */
static double try_level(const RecordDraft *draft, RecipeRecord *next, int *kept)
{
    const RecipeFrame *frame = draft->frame;
    count_numbers(draft, next);
    count_ops(draft, next, kept);
    PoseKey key;
    bool fits = record_pose_key(next, frame->layout, &key, frame->scratch);
    assert(fits);
    return recipe_error(frame->layout, frame->precision, draft->pose,
                        pose_evaluate(&key.inputs, NULL, frame->scratch),
                        placement_within(frame->actor->placement, key.inputs.placement),
                        frame->scratch);
}

/* That of a step of half the precision, or a little less. */
static int coarsest_level(double precision)
{
    int level = COARSEST_LEVEL;
    while (count_value(2, level) > precision)
        level++;
    return level;
}

void recipe_encoder_advance(RecipeEncoder *encoder, const RecipeFrame *frame, Buffer *delta)
{
    const PlayedRecipe *played = frame->played;
    RecipeRecord *last = &encoder->record;
    int64_t gap = last->level ? played->tick - encoder->tick : frame->interval;
    RecordDraft draft = {frame, last, (uint32_t)CLAMP(gap, 1, MAX_GAP),
                         .pose = pose_evaluate(&played->inputs, NULL, frame->scratch)};
    draft.matches = match_ops(&draft);
    gather_inputs(&draft);
    RecipeRecord next = {last->level - (encoder->calm >= CALM_RECORDS), draft.gap, played->parent,
                         played->joint,
                         .commands = {(CodedCommand *)played->commands, played->command_count, 0}};
    int coarsest = coarsest_level(frame->precision);
    next.level = MAX(next.level, coarsest);
    int *kept = ARENA_TAKE(frame->scratch, int, played->inputs.recipe.count);
    double error = try_level(&draft, &next, kept);
    while (error > ALLOWED && next.level < FINEST_LEVEL) {
        coded_ops_clear(&next.ops);
        next.level = MIN(next.level + (error > 3 * ALLOWED ? 2 : 1), FINEST_LEVEL);
        error = try_level(&draft, &next, kept);
    }
    encoder->calm = error < CALM ? MIN(encoder->calm + 1, CALM_RECORDS) : 0;
    if (last->level)
        recipe_write_delta(last, &next, kept, delta, frame->scratch);
    record_drop_origins(&next);
    recipe_record_copy(last, &next);
    coded_ops_clear(&next.ops);
    encoder->tick = played->tick;
    encoder->commands_seen = played->commands_seen;
}
