/* Reads an actor between two frames of history as a client of recipes draws it. */
#include "history/history_time.h"
#include "rig/stage_spans.h"
#include "world/actor_table.h"

/* Seconds of a clip in one of the world's. More than that from one tick to the next is a cut. */
static const double FASTEST_CLIP = 8;

/* Finds how far the op's clip has moved between this frame and the one beside it. */
static bool measure_rate(const HistoryFrame *frame, const ActorRecord *record, const Op *op,
                         const HistoryFrame *beside, float *rate)
{
    const ActorRecord *other = beside ? history_frame_find(beside, record->id) : NULL;
    if (!other)
        return false;
    const Character *character = record_character(frame, record);
    double duration = character->library.clips[op->index]->duration;
    double most = FASTEST_CLIP / character->graph.tick_rate;
    Recipe recipe = record_body(beside, other).recipe;
    bool is_found = false;
    for (const Op *at = recipe.ops; at < recipe.ops + recipe.count; at++) {
        if (at->kind != OP_SAMPLE || at->index != op->index || at->layer != op->layer)
            continue;
        double moved = ((double)at->time - op->time) * (double)(beside->tick - frame->tick);
        moved -= duration > 0 ? duration * floor(moved / duration + 0.5) : 0;
        if (fabs(moved) > most)
            continue;
        most = fabs(moved);
        *rate = (float)moved;
        is_found = true;
    }
    return is_found;
}

/* A stream is sent each clip's rate. Here it is measured, by the tick before or else the next. */
static PoseKey key_at(const HistoryFrame *frame, const ActorRecord *record,
                      const HistoryFrame *const beside[2], int sets, Arena *scratch)
{
    PoseInputs inputs = record_pose_inputs(frame, record, sets, ARENA_TAKE(scratch, Evaluator, 1));
    inputs.latched = stage_list_reduce(&inputs.character->rigging, inputs.latched, scratch);
    float *rates = ARENA_NEW(scratch, float, inputs.recipe.count);
    for (int i = 0; i < inputs.recipe.count; i++) {
        const Op *op = &inputs.recipe.ops[i];
        if (op->kind == OP_SAMPLE && !measure_rate(frame, record, op, beside[0], &rates[i]) &&
            !measure_rate(frame, record, op, beside[1], &rates[i]))
            rates[i] = (float)(1 / inputs.character->graph.tick_rate);
    }
    return (PoseKey){inputs, rates};
}

PoseKey actor_sample_key(const ActorSample *sample, int sets, Arena *scratch)
{
    const HistoryTime *moment = sample->moment;
    PoseKey from = key_at(moment->from, sample->from, moment->beside, sets, scratch);
    PoseKey to = key_at(moment->to, sample->to, moment->beside + 2, sets, scratch);
    return pose_between(&from, &to, moment->amount, (double)moment->interval, scratch);
}

static AttachedKey attached_at(const HistoryFrame *frame, const ActorRecord *parent, int joint,
                               const ActorRecord *child, Arena *scratch)
{
    Evaluator evaluator;
    PoseInputs inputs = record_pose_inputs(frame, parent, PHYSICS_COSMETIC, &evaluator);
    return (AttachedKey){pose_find_world_placement(&inputs, joint, scratch), child->placement};
}

static void follow_parent(ActorSample *sample, int depth, Arena *scratch)
{
    const HistoryTime *moment = sample->moment;
    const Actor *actor = world_actor_with_id(moment->world, sample->from->id);
    const Attachment *attachment = actor ? &actor->rig->attachment : NULL;
    if (!attachment || !attachment->parent || depth == MAX_ATTACHED_DEPTH)
        return;
    ActorSample parent = {moment, .from = history_frame_find(moment->from, attachment->parent)};
    parent.to = parent.from ? history_frame_follow(moment->to, moment->from, parent.from) : NULL;
    int joint = attachment->joint;
    if (!parent.to || joint >= actor_sample_character(&parent)->skeleton->joint_count)
        return;
    PoseKey key = actor_sample_key(&parent, PHYSICS_COSMETIC, scratch);
    parent.placement = key.inputs.placement;
    follow_parent(&parent, depth + 1, scratch);
    key.inputs.placement = parent.placement;
    attached_between(attached_at(moment->from, parent.from, joint, sample->from, scratch),
                     attached_at(moment->to, parent.to, joint, sample->to, scratch), moment->amount,
                     pose_find_world_placement(&key.inputs, joint, scratch), &sample->placement);
}

void actor_sample_follow_parent(ActorSample *sample)
{
    Arena *scratch = world_scratch(sample->moment->world);
    ArenaMark mark = arena_mark(scratch);
    follow_parent(sample, 0, scratch);
    arena_rewind(scratch, mark);
}
