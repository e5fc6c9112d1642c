/* Flip detection (graph/tracking.h) for the fade and the blend trees of one layer. */
#include "graph/tracking.h"

#include <assert.h>

#include "graph/hemispheres.h"
#include "graph/node.h"
#include "graph/sync.h"
#include "graph/write_recipe.h"
#include "math/rotations.h"

enum { BEFORE, AFTER, INSTANTS };

/* A node of a tree, or the fade, at both instants. The fade is a select among the sources. */
typedef struct Term Term;
struct Term {
    NodeMix kind;
    float weights[INSTANTS];    /* within the layer */
    const Row *poses[INSTANTS]; /* of a clip */
    float amounts[INSTANTS];    /* of an additive node */
    const uint64_t *neighbours;
    Term *children;
    int child_count;
};

typedef struct {
    const GraphRun *run;
    const Layer *layer;
    Instant instants[INSTANTS];
    const bool *groups;
    Arena *scratch;
} Tracker;

static const Row *sample_leaf(const Tracker *tracker, const StateInstance *source, int index,
                              bool tick_ago)
{
    const Evaluator *evaluator = tracker->run->evaluator;
    const Tree *tree = source_tree(tracker->layer, source);
    const ClipNode *leaf = &tree->leaves[index];
    BlendTerm sample = {evaluator->library->clips[leaf->clip], NULL,
                        leaf_shown_time(&tree->sync_groups[leaf->group], leaf,
                                        &source->clocks[leaf->group], tick_ago),
                        1};
    Row *pose = arena_take(tracker->scratch, pose_size(evaluator->library->skeleton));
    evaluator->kernels->blend(evaluator->library->skeleton, tracker->groups, &sample, 1, pose);
    return pose;
}

static Term term_of_node(const Tracker *tracker, const StateInstance *const sources[INSTANTS],
                         const float scales[INSTANTS], int index)
{
    const Node *nodes = source_tree(tracker->layer, sources[AFTER])->nodes, *node = &nodes[index];
    const NodeWeight *weights[INSTANTS];
    Term term = {node->kind->mix,
                 .neighbours = node->kind->neighbours ? node->kind->neighbours(node) : NULL};
    for (int when = 0; when < INSTANTS; when++) {
        weights[when] = source_weights(tracker->layer, sources[when]);
        term.weights[when] = weights[when][index].weight * scales[when];
        if (node->kind->mix == MIX_CLIP)
            term.poses[when] =
                sample_leaf(tracker, sources[when], node->leaf, tracker->instants[when].tick_ago);
        if (node->kind->mix == MIX_ADDITIVE)
            term.amounts[when] = weights[when][nodes[index + 1].end].local_weight;
    }
    int room = 0;
    for (int child = index + 1; child < node->end; child = nodes[child].end)
        room++;
    term.children = ARENA_TAKE(tracker->scratch, Term, room);
    for (int child = index + 1; child < node->end; child = nodes[child].end) {
        if (term.kind != MIX_CHOICE || weights[BEFORE][child].weight + weights[AFTER][child].weight)
            term.children[term.child_count++] = term_of_node(tracker, sources, scales, child);
    }
    return term;
}

static Term term_of_empty_state(const Tracker *tracker, const float weights[INSTANTS])
{
    const GraphRun *run = tracker->run;
    Term term = {MIX_CLIP, .weights = {weights[BEFORE], weights[AFTER]}};
    for (int when = 0; when < INSTANTS; when++)
        term.poses[when] =
            tracker->layer->additive
                ? run->evaluator->library->skeleton->identity
                : capture_layers(run, (int)(tracker->layer - run->graph->layers),
                                 (CaptureOptions){tracker->instants[when].state,
                                                  .tick_ago = tracker->instants[when].tick_ago,
                                                  .groups = tracker->groups},
                                 tracker->scratch);
    return term;
}

static Term term_of_fade(const Tracker *tracker)
{
    const Layer *layer = tracker->layer;
    const LayerState *before = layer_state(tracker->instants[BEFORE].state, layer);
    const LayerState *after = layer_state(tracker->instants[AFTER].state, layer);
    Term fade = {MIX_CHOICE, .children = ARENA_TAKE(tracker->scratch, Term, MAX_SOURCES + 1)};
    if (before->stored) {
        const Row *pose = pool_pose(tracker->run->pool, before->stored);
        fade.children[fade.child_count++] =
            (Term){MIX_CLIP, {before->stored_weight, after->stored_weight}, .poses = {pose, pose}};
    }
    int dropped = before->source_count - after->source_count;
    assert(dropped == 0 || after->source_count == 1);
    for (int i = 0; i < before->source_count; i++) {
        const StateInstance *was = layer_source(layer, before, i);
        const StateInstance *is = i < dropped ? was : layer_source(layer, after, i - dropped);
        const StateInstance *sources[] = {was->started ? was : is, is};
        const float weights[] = {was->weight, i < dropped ? 0 : is->weight};
        fade.children[fade.child_count++] = source_tree(layer, is)->node_count
                                                ? term_of_node(tracker, sources, weights, 0)
                                                : term_of_empty_state(tracker, weights);
    }
    return fade;
}

/* One joint of a term. */
typedef struct {
    Quat sums[INSTANTS], carried; /* weighted, and not normalised */
    /* Stands for the term when its parent chooses hemispheres. No blend's weight affects it. */
    Quat references[INSTANTS];
} Mix;

static Quat scaled(Quat q, float scale)
{
    return quat_add_scaled((Quat){0}, q, scale);
}

static Quat unit_or_zero(Quat q)
{
    float square = quat_dot(q, q);
    return scaled(q, square > 0 ? 1 / sqrtf(square) : 0);
}

static Mix mix_term(const Tracker *tracker, const Term *term, int joint);

static Mix mix_clip(const Term *term, int joint)
{
    Quat before = pose_rotation(term->poses[BEFORE], joint);
    Quat after = pose_rotation(term->poses[AFTER], joint);
    return (Mix){{scaled(before, term->weights[BEFORE]), scaled(after, term->weights[AFTER])},
                 scaled(quat_align(after, before), term->weights[AFTER]),
                 {before, after}};
}

static Quat add_rotation(Quat base, Quat added, float amount, float weight)
{
    return scaled(quat_mul(quat_normalize(base), quat_power(quat_normalize(added), amount)),
                  weight);
}

static Mix mix_additive(const Tracker *tracker, const Term *term, int joint)
{
    Mix mix = mix_term(tracker, &term->children[0], joint);
    Mix added = mix_term(tracker, &term->children[1], joint);
    for (int when = 0; when < INSTANTS; when++)
        mix.sums[when] = add_rotation(mix.sums[when], quat_align(added.sums[when], QUAT_IDENTITY),
                                      term->amounts[when], term->weights[when]);
    float w = quat_is_zero(added.sums[BEFORE]) ? added.carried.w : added.sums[BEFORE].w;
    mix.carried = add_rotation(mix.carried, scaled(added.carried, w < 0 ? -1 : 1),
                               term->amounts[AFTER], term->weights[AFTER]);
    return mix;
}

static void choose_signs(const Term *term, const Quat *references, Quat rest, float *signs)
{
    if (term->kind == MIX_LINE)
        hemispheres_choose_on_line(references, term->child_count, signs);
    else if (term->kind == MIX_CHOICE || term->child_count > MAX_LINKED_ENTRIES)
        hemispheres_choose_by_centre(references, term->child_count, rest, signs);
    else
        hemispheres_choose_by_links(references, term->neighbours, term->child_count, rest, signs);
}

static Mix mix_blend(const Tracker *tracker, const Term *term, int joint)
{
    int count = term->child_count;
    Mix mix = {0}, *children = ARENA_TAKE(tracker->scratch, Mix, count);
    Quat *references = ARENA_TAKE(tracker->scratch, Quat, count);
    float *signs = ARENA_TAKE(tracker->scratch, float, count);
    Quat rest = pose_rotation(tracker->run->evaluator->library->skeleton->rest, joint);
    for (int i = 0; i < count; i++)
        children[i] = mix_term(tracker, &term->children[i], joint);
    /* Backwards, so that the earlier instant's signs are left for `carried`. */
    for (int when = AFTER; when >= BEFORE; when--) {
        for (int i = 0; i < count; i++)
            references[i] =
                term->kind == MIX_CHOICE ? children[i].sums[when] : children[i].references[when];
        choose_signs(term, references, rest, signs);
        Quat all = {0};
        for (int i = 0; i < count; i++) {
            mix.sums[when] = quat_add_scaled(mix.sums[when], children[i].sums[when], signs[i]);
            all = quat_add_scaled(all, references[i], signs[i]);
        }
        mix.references[when] = unit_or_zero(term->kind == MIX_CHOICE ? mix.sums[when] : all);
    }
    for (int i = 0; i < count; i++) {
        bool is_new = quat_is_zero(references[i]);
        mix.carried = quat_add_scaled(
            mix.carried,
            is_new ? quat_align(children[i].carried, mix.references[BEFORE]) : children[i].carried,
            is_new ? 1 : signs[i]);
    }
    return mix;
}

static Mix mix_term(const Tracker *tracker, const Term *term, int joint)
{
    if (term->kind == MIX_CLIP)
        return mix_clip(term, joint);
    return (term->kind == MIX_ADDITIVE ? mix_additive : mix_blend)(tracker, term, joint);
}

TrackedRotation *track_layer_pose(const GraphRun *run, int layer, Instant before, Instant after,
                                  const bool *joints, Arena *scratch)
{
    const Skeleton *skeleton = run->evaluator->library->skeleton;
    Tracker tracker = {run,
                       &run->graph->layers[layer],
                       {before, after},
                       skeleton_groups_of(scratch, skeleton, joints),
                       scratch};
    Term fade = term_of_fade(&tracker);
    const Term *current = &fade.children[fade.child_count - 1];
    TrackedRotation *tracked = ARENA_TAKE(scratch, TrackedRotation, skeleton->joint_count);
    for (int joint = 0; joint < skeleton->joint_count; joint++) {
        if (!joints[joint])
            continue;
        ArenaMark mark = arena_mark(scratch);
        Mix mix = mix_term(&tracker, &fade, joint);
        Quat destination = mix.sums[BEFORE];
        if (fade.child_count > 1 && current->weights[AFTER] > 0)
            destination = mix_term(&tracker, current, joint).sums[AFTER];
        tracked[joint] =
            (TrackedRotation){quat_normalize(mix.sums[BEFORE]), quat_normalize(mix.sums[AFTER]),
                              quat_normalize(mix.carried), quat_normalize(destination)};
        arena_rewind(scratch, mark);
    }
    return tracked;
}
