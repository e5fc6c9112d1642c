#include "character/pose_between.h"

#include <string.h>

#include "rig/stage_spans.h"

/* The speed by which a clip may be off its rates and still be playing, and the fastest that one
 * without a rate is scrubbed. */
static const double SPEED_SLACK = 0.5, MAX_SCRUB_SPEED = 6;

/* Metres. More is another attachment, or none. */
static const float MAX_ATTACHED_SLIP = 0.05f;

bool playhead_reaches(const Clip *clip, Playhead from, Playhead to, double ticks, double tick_rate,
                      double *advance)
{
    double expected = ticks * ((double)from.rate + to.rate) / 2,
           moved = (double)to.time - from.time;
    double slack = ticks * (fabs((double)from.rate - to.rate) / 2 + SPEED_SLACK / tick_rate);
    if (from.rate == 0 || to.rate == 0) {
        *advance = moved;
        if (fabs(moved - expected) <= slack ||
            (expected == 0 && fabs(moved) <= ticks * MAX_SCRUB_SPEED / tick_rate))
            return true;
    }
    double loops = clip->duration > 0 ? floor((expected - moved) / clip->duration + 0.5) : 0;
    *advance = moved + loops * clip->duration;
    bool has_paused = *advance * expected > 0 && fabs(*advance) < fabs(expected);
    return has_paused || fabs(*advance - expected) <= slack;
}

float clip_wrap_time(const Clip *clip, double time)
{
    if (clip->duration > 0 && (time < 0 || time > clip->duration))
        time -= clip->duration * floor(time / clip->duration);
    return (float)CLAMP(time, 0, clip->duration);
}

Placement placement_between(Placement from, Placement to, float amount)
{
    Vec3 step = glms_vec3_scale(glms_vec3_sub(to.position, from.position), amount);
    return (Placement){glms_vec3_add(from.position, step),
                       quat_nlerp(from.rotation, to.rotation, amount)};
}

typedef struct {
    const PoseKey *from, *to;
    float amount;
    double ticks;
    Arena *scratch;
} Interval;

static const Clip *clip_of(const PoseKey *key, const Op *op)
{
    return key->inputs.character->library.clips[op->index];
}

/* By its bytes, since whether two frames of history share a pose is not state. */
static bool is_same_pose(const Skeleton *skeleton, const Row *a, const Row *b)
{
    return a == b || memcmp(a, b, pose_size(skeleton)) == 0;
}

/* Whether op `j` of the later key goes on from op `i` of the earlier. If so, a clip's time between
 * them is put in `time`. */
static bool goes_on(const Interval *interval, int i, int j, float *time)
{
    const PoseKey *from = interval->from, *to = interval->to;
    const Op *a = &from->inputs.recipe.ops[i], *b = &to->inputs.recipe.ops[j];
    if (a->kind != b->kind || a->layer != b->layer)
        return false;
    if (op_names_slot(a))
        return is_same_pose(from->inputs.character->skeleton,
                            pool_pose(from->inputs.evaluator->pool, a->index),
                            pool_pose(to->inputs.evaluator->pool, b->index));
    if (a->index != b->index || a->kind != OP_SAMPLE)
        return a->index == b->index;
    double advance;
    if (!playhead_reaches(clip_of(from, a), (Playhead){a->time, from->rates[i]},
                          (Playhead){b->time, to->rates[j]}, interval->ticks,
                          from->inputs.character->graph.tick_rate, &advance))
        return false;
    *time = clip_wrap_time(clip_of(from, a), a->time + advance * interval->amount);
    return true;
}

static Op *copy_ops(Recipe recipe, Arena *scratch)
{
    return arena_copy(scratch, recipe.ops, sizeof(Op) * (size_t)recipe.count);
}

/* Fails unless both keys have the same ops. */
static bool interpolate_ops(const Interval *interval, PoseKey *out)
{
    Recipe from = interval->from->inputs.recipe, to = interval->to->inputs.recipe;
    if (from.count != to.count)
        return false;
    Op *ops = copy_ops(from, interval->scratch);
    for (int i = 0; i < from.count; i++) {
        if (!goes_on(interval, i, i, &ops[i].time))
            return false;
        ops[i].weight += (to.ops[i].weight - ops[i].weight) * interval->amount;
    }
    out->inputs.recipe.ops = ops;
    out->rates = interval->to->rates;
    return true;
}

/* The key's ops, with its clips played on for `ticks`, which may be negative. */
static Op *play_on(const PoseKey *key, double ticks, Arena *scratch)
{
    Op *ops = copy_ops(key->inputs.recipe, scratch);
    for (int i = 0; i < key->inputs.recipe.count; i++) {
        if (ops[i].kind != OP_SAMPLE)
            continue;
        const Clip *clip = clip_of(key, &ops[i]);
        double time = ops[i].time + key->rates[i] * ticks;
        ops[i].time = clip_wrap_time(clip, clip->is_cyclic ? time : CLAMP(time, 0, clip->duration));
    }
    return ops;
}

/* Where ops come or go, both recipes are played to the same moment, and their poses are mixed. */
static void cross_fade(const Interval *interval, PoseKey *out)
{
    static const Op mixed[] = {{OP_STORED, NO_LAYER, 1, 0, 1}, {OP_BLEND, NO_LAYER, 1, 0, 1}};
    static const float no_rates[COUNT_OF(mixed)];
    Arena *scratch = interval->scratch;
    const PoseInputs *from = &interval->from->inputs, *to = &interval->to->inputs;
    Op *early = play_on(interval->from, interval->amount * interval->ticks, scratch);
    Op *late = play_on(interval->to, (interval->amount - 1) * interval->ticks, scratch);
    for (int j = 0, next = 0; j < to->recipe.count; j++) {
        for (int i = next; late[j].kind == OP_SAMPLE && i < from->recipe.count; i++) {
            if (!goes_on(interval, i, j, &early[i].time))
                continue;
            late[j].time = early[i].time;
            next = i + 1;
            break;
        }
    }
    Row *pose =
        recipe_evaluate(from->evaluator, (Recipe){early, from->recipe.count}, NULL, scratch);
    from->evaluator->kernels->override(
        from->character->skeleton, NULL, pose,
        recipe_evaluate(to->evaluator, (Recipe){late, to->recipe.count}, NULL, scratch), NULL,
        interval->amount);
    PosePool *pool = ARENA_NEW(scratch, PosePool, 1);
    pool->poses.items = arena_copy(scratch, (const void *)&pose, sizeof(Row *));
    pool->poses.count = 1;
    Evaluator evaluator = {from->evaluator->kernels, from->evaluator->library, pool};
    out->inputs.evaluator = arena_copy(scratch, &evaluator, sizeof evaluator);
    out->inputs.recipe = (Recipe){mixed, COUNT_OF(mixed)};
    out->rates = no_rates;
}

static const float *results_between(const Interval *interval, int set)
{
    const Physics *physics = &interval->from->inputs.character->physics[set];
    const float *a = interval->from->inputs.results[set], *b = interval->to->inputs.results[set];
    if (!a || !b)
        return NULL;
    float *all = ARENA_TAKE(interval->scratch, float, RESULT_FLOATS * physics->result_count);
    float *out = all, amount = interval->amount;
    for (int i = 0; i < physics->result_count; i++, out += RESULT_FLOATS) {
        bool is_rotation = physics->results[i].is_rotation;
        bool is_opposite = is_rotation && a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3] < 0;
        for (int part = 0; part < RESULT_FLOATS; part++)
            out[part] = *a++ * (1 - amount) + *b++ * (is_opposite ? -amount : amount);
        if (is_rotation)
            floats_normalize(out, RESULT_FLOATS);
    }
    return all;
}

PoseKey pose_between(const PoseKey *from, const PoseKey *to, float amount, double ticks,
                     Arena *scratch)
{
    if (amount <= 0)
        return *from;
    Interval interval = {from, to, amount, ticks, scratch};
    PoseKey out = *from;
    if (!interpolate_ops(&interval, &out))
        cross_fade(&interval, &out);
    const StageList *rigging = &from->inputs.character->rigging;
    if (rigging->latched_size)
        out.inputs.latched =
            stage_list_between(rigging, from->inputs.latched, to->inputs.latched, amount, scratch);
    for (int set = 0; set < PHYSICS_SETS; set++)
        out.inputs.results[set] = results_between(&interval, set);
    out.inputs.placement = placement_between(from->inputs.placement, to->inputs.placement, amount);
    return out;
}

bool attached_between(AttachedKey from, AttachedKey to, float amount, Placement joint,
                      Placement *placement)
{
    Placement was = placement_within(from.joint, from.attached);
    Placement is = placement_within(to.joint, to.attached);
    if (!(glms_vec3_distance(was.position, is.position) <= MAX_ATTACHED_SLIP))
        return false;
    *placement = placement_compose(joint, placement_between(was, is, amount));
    return true;
}

Placement pose_find_world_placement(const PoseInputs *inputs, int joint, Arena *scratch)
{
    return placement_compose(inputs->placement, pose_find_placement(inputs, -1, joint, scratch));
}
