#include "world/gaits.h"

#include "graph/sync.h"
#include "rig/feet.h"
#include "rig/stride.h"
#include "world/movers.h"

void character_measure_gaits(Arena *arena, Character *character)
{
    const PoseStage *stage = stride_stage_of(&character->rigging);
    if (!stage)
        return;
    const Stride *stride = stage->part;
    feet_follow_stride(&character->rigging, stage);
    Arena scratch = {0};
    PoseContext rest = pose_context_at_rest(character->skeleton, character->scale, &scratch);
    Gait *gaits = ARENA_NEW(arena, Gait, character->clip_count);
    for (int i = 0; i < character->clip_count; i++) {
        ArenaMark mark = arena_mark(&scratch);
        gaits[i] = gait_measure(stride, character->library.clips[i], &rest);
        arena_rewind(&scratch, mark);
    }
    arena_free(&scratch);
    character->gaits = gaits;
    character->gait_joint = stride->legs[0].chain.joints[0];
}

double actor_leg_scale(const Actor *actor)
{
    const Character *character = actor->character;
    double scale = character->leg_bone_count ? 0 : 1;
    for (int i = 0; i < character->leg_bone_count; i++) {
        const LegBone *bone = &character->leg_bones[i];
        double length = bone->share;
        for (int j = 0; j < bone->factor_count; j++)
            length *= inputs_scale(value_get(&bone->factors[j], actor->run.state->cells));
        scale += length;
    }
    return MIN(scale, MAX_TRAVEL_SCALE);
}

static void add_gait(Locomotion *sum, const Gait *gait, float cycles_a_second, float weight)
{
    sum->animated = glms_vec3_muladds(gait->travel, cycles_a_second * weight, sum->animated);
    sum->middle = glms_vec3_muladds(gait->middle, weight, sum->middle);
    sum->floor += gait->floor * weight;
}

/* One-shots are left out: a roll or a lunge has no steady step to stretch. */
static void add_source(Locomotion *sum, const Gait *gaits, const GraphRun *run, const Layer *layer,
                       const StateInstance *source, double weight)
{
    const Tree *tree = source_tree(layer, source);
    for (const ClipNode *leaf = tree->leaves; leaf < tree->leaves + tree->leaf_count; leaf++) {
        const SyncGroup *group = &tree->sync_groups[leaf->group];
        const Clock *clock = &source->clocks[leaf->group];
        double own = weight * source_weights(layer, source)[leaf->node].weight;
        if (own == 0 || !group->loop || group->additive || source->frozen)
            continue;
        double step = clock->step != 0 ? clock->step : clock->rate * graph_seconds(run);
        double cycles =
            leaf_phase(group, leaf, clock->phase) - leaf_phase(group, leaf, clock->phase - step);
        float rate = (float)CLAMP(cycles / graph_seconds(run), -1e3, 1e3);
        add_gait(sum, &gaits[leaf->clip], rate, (float)own);
    }
}

Locomotion actor_locomotion(const Actor *actor)
{
    const Character *character = actor->character;
    const GraphRun *run = &actor->run;
    Locomotion sum = {0};
    double uncovered = 1;
    for (int index = run->graph->layer_names.count - 1; index >= 0 && uncovered > 0; index--) {
        const Layer *layer = &run->graph->layers[index];
        const LayerState *runtime = layer_state(run->state, layer);
        double weight = uncovered * runtime->weight *
                        pose_layer_mask(&character->library.layers[index], character->gait_joint);
        for (int i = 0; i < runtime->source_count && !layer->additive; i++) {
            const StateInstance *source = layer_source(layer, runtime, i);
            add_source(&sum, character->gaits, run, layer, source, weight * source->weight);
            uncovered -= source_tree(layer, source)->node_count ? weight * source->weight : 0;
        }
    }
    sum.animated = glms_vec3_scale(sum.animated, (float)actor_leg_scale(actor));
    sum.has_mover = actor_uses_mover(actor);
    if (sum.has_mover)
        sum.actual = actor_mover_velocity(actor);
    return sum;
}
