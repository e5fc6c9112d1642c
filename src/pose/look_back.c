#include "pose/look_back.h"

#include <assert.h>

/* How far a clip can be played from `from` toward `to` without a jump. */
static float smooth_until(const Clip *clip, float from, float to)
{
    to = CLAMP(to, 0, clip->duration);
    if (!clip->has_steps)
        return to;
    const float *times = clip->times;
    int first = clip_locate(clip, from).frame, last = clip_locate(clip, to).frame;
    /* At its very end a clip shows its last frame, which may be the far side of a step. */
    if (from >= clip->duration && times[first] == times[first + 1])
        return from;
    for (int frame = first - 1; frame > last; frame--) {
        if (times[frame] == times[frame + 1])
            return times[frame];
    }
    for (int frame = first + 1; frame <= last; frame++) {
        if (times[frame] == times[frame + 1])
            return nextafterf(times[frame], 0);
    }
    return to;
}

/* The earlier time within the clip, or -1 if the clip jumps on the way back to it. */
static float time_before(const Clip *clip, float now, float earlier)
{
    const float rounding = 1e-5f;
    if (clip->is_cyclic && (earlier < -rounding || earlier > clip->duration + rounding))
        return earlier - clip->duration * floorf(earlier / clip->duration);
    float reached = smooth_until(clip, now, earlier);
    return fabsf(reached - earlier) <= rounding ? reached : -1;
}

Recipe recipe_look_back(const PoseLibrary *library, Recipe now, Recipe earlier, Arena *arena)
{
    assert(now.count == earlier.count);
    Op *ops = ARENA_TAKE(arena, Op, 3 * now.count), *next = ops;
    for (int i = 0; i < now.count; i++) {
        Op op = *next++ = earlier.ops[i];
        if (op.kind != OP_SAMPLE)
            continue;
        const Clip *clip = library->clips[op.index];
        float time = now.ops[i].time;
        next[-1].time = time_before(clip, time, op.time);
        if (next[-1].time >= 0)
            continue;
        next[-1] = (Op){OP_SAMPLE, op.layer, op.index, time, 2};
        *next++ =
            (Op){OP_SAMPLE, op.layer, op.index, smooth_until(clip, time, 2 * time - op.time), -1};
        *next++ = (Op){OP_BLEND, op.layer, 2, 0, op.weight};
    }
    return (Recipe){ops, (int)(next - ops)};
}

/* Offsets and corrections are there to hide jumps, and a blend's weight follows from its terms'. */
static bool has_own_weight(const Op *op)
{
    return op->kind != OP_BLEND && op->kind != OP_OFFSET && op->kind != OP_ROTATIONS;
}

static bool is_same_term(const Op *a, const Op *b, const PoseLibrary *library, float seconds)
{
    if (a->kind != b->kind || a->layer != b->layer)
        return false;
    if (a->kind != OP_SAMPLE)
        return true;
    const Clip *clip = library->clips[a->index];
    float apart = fabsf(a->time - b->time);
    return a->index == b->index &&
           (apart <= seconds || (clip->is_cyclic && fabsf(apart - clip->duration) <= seconds));
}

/* What an op's change of weight counts for. A term's passes to another term, so it is counted
 * twice. */
static float significance(const Op *op, float layer_weight)
{
    return op->kind == OP_LAYER ? 1 : op->kind == OP_ADD ? layer_weight : layer_weight / 2;
}

/* Goes from the last op to the first, so that a layer's weight is known before its terms. */
bool recipe_has_jumped(const PoseLibrary *library, Recipe last, Recipe now, Recipe earlier,
                       JumpLimits limits, Arena *scratch)
{
    assert(now.count == earlier.count);
    bool *matched = ARENA_NEW(scratch, bool, last.count);
    float change = 0, layer_weight = 1;
    for (int i = now.count - 1, start = last.count - 1; i >= 0; i--) {
        const Op *op = &earlier.ops[i];
        layer_weight = op->kind == OP_LAYER ? op->weight : layer_weight;
        if (op->kind == OP_SAMPLE &&
            time_before(library->clips[op->index], now.ops[i].time, op->time) < 0)
            return true;
        if (!has_own_weight(op))
            continue;
        while (start >= 0 && (matched[start] || !has_own_weight(&last.ops[start])))
            start--;
        int found = start;
        while (found >= 0 &&
               (matched[found] || !is_same_term(op, &last.ops[found], library, limits.seconds)))
            found--;
        if (found >= 0)
            matched[found] = true;
        change += significance(op, layer_weight) *
                  fabsf(op->weight - (found < 0 ? 0 : last.ops[found].weight));
    }
    for (int i = last.count - 1; i >= 0; i--) {
        const Op *op = &last.ops[i];
        layer_weight = op->kind == OP_LAYER ? op->weight : layer_weight;
        if (!matched[i] && has_own_weight(op))
            change += significance(op, layer_weight) * fabsf(op->weight);
    }
    return change > limits.weight;
}
