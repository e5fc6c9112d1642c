/* What a kind of node can do, shown with kinds that the daemon does not have. */
#include "../check.h"
#include "base/checksum.h"
#include "graph/migrate.h"
#include "graph/node.h"
#include "graph/prepare.h"
#include "graph/rotation_bounds.h"
#include "graph/slots.h"
#include "graph/travel.h"
#include "save/parts.h"

enum { TICK_RATE = 64, INPUTS = 3 };

/* Gives its second child the sum of its three inputs. */
static bool sum_weights(const NodeContext *context, int index, bool starting)
{
    (void)starting;
    double sum = 0;
    for (int i = 0; i < INPUTS; i++)
        sum += node_input(context, index, i);
    context->weights[index + 1].local_weight = (float)(1 - sum);
    context->weights[index + 2].local_weight = (float)sum;
    return true;
}

static const NodeKind sum_node = {"sum", MIX_BLEND, .inputs = {"a", "b", "c"},
                                  .compute_weights = sum_weights};

/* The outline of motion matching. When `child` changes it jumps to `phase` of that child, with
 * `fade`. It remembers the phase that it left, and adds a metre sideways for each jump so far. */
enum { IN_CHILD, IN_PHASE, IN_FADE };
enum { PLAYING, JUMPS, LEFT_AT };

static NodeJump matcher_update(const NodeContext *context, int index)
{
    double *state = node_state(context, index), child = node_input(context, index, IN_CHILD);
    if (child == state[PLAYING])
        return (NodeJump){0};
    state[LEFT_AT] = node_clock(context, index + 1 + (state[PLAYING] != 0))->phase;
    state[PLAYING] = child;
    state[JUMPS]++;
    return (NodeJump){node_input(context, index, IN_FADE), index + 1 + (child != 0),
                      node_input(context, index, IN_PHASE)};
}

static bool matcher_weights(const NodeContext *context, int index, bool starting)
{
    (void)starting;
    bool second = node_state(context, index)[PLAYING] != 0;
    context->weights[index + 1].local_weight = !second;
    context->weights[index + 2].local_weight = second;
    return true;
}

static RootDelta matcher_root_motion(const Node *node, const double *state, RootDelta blended)
{
    (void)node;
    return (RootDelta){blended.x + state[JUMPS], 0, 2 * blended.z, blended.yaw};
}

static const char *const MATCHER_STATE[] = {"playing", "jumps", "left_at", NULL};

static const NodeKind matcher_node = {"matcher",
                                      MIX_CHOICE,
                                      .max_playing = 1,
                                      .inputs = {"child", "phase", "fade"},
                                      .state = MATCHER_STATE,
                                      .compute_weights = matcher_weights,
                                      .update = matcher_update,
                                      .root_motion = matcher_root_motion};

/* An actor whose layer has two states. Each plays one node over two clips of a second, on clocks of
 * their own. The joint's height is t in the first and 10 + t in the second. Both travel 1 m along
 * Z, and the second has an event a quarter of the way in. */
typedef struct {
    Arena *arena;
    Graph graph;
    PoseLibrary library;
    PosePool pool;
    Evaluator evaluator;
    Actor actor;
    int events;
} Fixture;

static const Value ONE_VALUE = {.cell = -1, .constant = 1};

static Arena *scratch(void *owner)
{
    return ((Fixture *)owner)->arena;
}

static void count_event(void *owner, const char *event, Bytes data)
{
    (void)data;
    (void)event;
    ((Fixture *)owner)->events++;
}

static void ignore_state(void *owner, const StateInfo *info)
{
    (void)owner;
    (void)info;
}

static const Clip *rising_clip(Arena *arena, const Skeleton *skeleton, float from,
                               const RootTrack **track)
{
    Row *poses = ARENA_NEW(arena, Row, 2 * skeleton->row_count);
    for (int i = 0; i < 2; i++) {
        Row *pose = memcpy(poses + i * skeleton->row_count, skeleton->rest, pose_size(skeleton));
        Transform joint = TRANSFORM_IDENTITY;
        joint.position = VEC3(0, from + (float)i, (float)i);
        pose_set_joint(pose, 0, joint);
    }
    const Clip *clip = clip_pack(arena, skeleton, skeleton->rest, (float[]){0, 1}, poses, 2);
    return clip_extract_root(arena, skeleton, clip, (RootSettings){.scale = 1}, track);
}

static Tree new_tree(Arena *arena, const NodeKind *kind, const Skeleton *skeleton,
                     const Clip **clips)
{
    static const Value inputs[INPUTS] = {{.cell = 0}, {.cell = 1}, {.cell = 2}};
    static const EventEdge edge = {EDGE_INSTANT, .at = 0.25};
    static const EventSlot slot = {"step", .group = 1};
    Node *nodes = ARENA_NEW(arena, Node, 3);
    ClipNode *leaves = ARENA_NEW(arena, ClipNode, 2);
    SyncGroup *groups = ARENA_NEW(arena, SyncGroup, 2);
    nodes[0] = (Node){kind, 3, .inputs = inputs, .input_count = INPUTS, .key = ONE_VALUE};
    for (int i = 0; i < 2; i++) {
        nodes[1 + i] = (Node){NODE_KINDS[0], 2 + i, i, .key = ONE_VALUE};
        leaves[i] = (ClipNode){"clip",
                               1 + i,
                               i,
                               i,
                               1,
                               ONE_VALUE,
                               .edges = &edge,
                               .edge_count = i,
                               .travel_scale = ONE_VALUE};
        groups[i] = (SyncGroup){i, 1, .loop = true};
        clips[i] = rising_clip(arena, skeleton, 10 * (float)i, &leaves[i].root);
    }
    Tree tree = {nodes, leaves, groups, &slot, 3, 2, 2, .slot_count = 1};
    tree_prepare(&tree, nodes);
    return tree;
}

static void build_graph(Fixture *f, const NodeKind *kind)
{
    static const char *const names[] = {"first", "second"};
    static const int lineages[] = {0, 1};
    Arena *arena = f->arena;
    JointSpec joint = {"root", -1, 0, TRANSFORM_IDENTITY};
    const Skeleton *skeleton = skeleton_build(arena, &(SkeletonSpec){&joint, .joint_count = 1});
    const Clip **clips = ARENA_NEW(arena, const Clip *, 2);
    State *states = ARENA_NEW(arena, State, 2);
    for (int i = 0; i < 2; i++)
        states[i] = (State){NO_STATE, NO_STATE, .lineage = &lineages[i], .speed = ONE_VALUE,
                            .tree = new_tree(arena, kind, skeleton, clips)};
    Layer *layer = ARENA_NEW(arena, Layer, 1);
    *layer = (Layer){states, .paths = names_build(arena, names, 2), .weight = ONE_VALUE};
    f->graph = (Graph){TICK_RATE,
                       .param_names = names_build(arena, names, 0),
                       .cell_count = INPUTS,
                       .initial_cells = ARENA_NEW(arena, double, INPUTS),
                       .layers = layer,
                       .layer_names = names_build(arena, names, 1)};
    PoseLayer *pose_layer = ARENA_NEW(arena, PoseLayer, 1);
    f->library = (PoseLibrary){skeleton, clips, pose_layer};
    graph_prepare(arena, &f->graph, layer);
    rotation_bounds_prepare(arena, &f->graph, layer, &f->library, 2);
}

static Fixture *unstarted(Arena *arena, const NodeKind *kind)
{
    static const GraphHooks hooks = {
        .state_changed = ignore_state, .fire = count_event, .scratch = scratch};
    Fixture *f = ARENA_NEW(arena, Fixture, 1);
    f->arena = arena;
    build_graph(f, kind);
    f->evaluator = (Evaluator){&pose_kernels_scalar, &f->library, &f->pool};
    f->actor.world = ARENA_NEW(arena, World, 1);
    f->actor.started = true;
    f->actor.run = (GraphRun){
        &f->graph, arena_zeroed(arena, f->graph.state_size), &hooks, f, &f->evaluator, &f->pool, 1};
    graph_init(&f->graph, f->actor.run.state, 1);
    return f;
}

static Fixture *started(Arena *arena, const NodeKind *kind)
{
    Fixture *f = unstarted(arena, kind);
    graph_start(&f->actor.run);
    return f;
}

static void step(Fixture *f, int ticks)
{
    for (int i = 0; i < ticks; i++)
        graph_advance(&f->actor.run);
}

static void set_inputs(Fixture *f, double a, double b, double c)
{
    memcpy(f->actor.run.state->cells, (double[]){a, b, c}, sizeof(double) * INPUTS);
}

static double height(Fixture *f)
{
    Op *ops = ARENA_NEW(f->arena, Op, f->graph.max_ops);
    Recipe recipe = {ops, graph_write_recipe(&f->graph, f->actor.run.state, ops)};
    return pose_joint(recipe_evaluate(&f->evaluator, recipe, NULL, f->arena), 0).position.y;
}

static double *state_of(Fixture *f)
{
    const Layer *layer = f->graph.layers;
    return source_node_state(layer, layer_current(layer, layer_state(f->actor.run.state, layer)));
}

/* It left the first clip an eighth of the way in, and is one tick past the middle of the second. */
static Fixture *just_jumped(Arena *arena, double fade)
{
    Fixture *f = started(arena, &matcher_node);
    step(f, 8);
    set_inputs(f, 1, 0.5, fade);
    step(f, 1);
    return f;
}

TEST(weights_follow_a_third_input)
{
    Fixture *f = started(arena, &sum_node);
    step(f, 15);
    set_inputs(f, 0, 0, 0.5);
    step(f, 1);
    assert_near(height(f), 5.25, 1e-5);
}

TEST(a_node_moves_a_clock_and_skips_the_events_between)
{
    Fixture *f = just_jumped(arena, 0);
    assert_near(height(f), 10.5 + 1.0 / TICK_RATE, 1e-5);
    assert_near(state_of(f)[LEFT_AT], 0.125, 0);
    step(f, 46);
    assert_int_equal(f->events, 0);
    step(f, 1);
    assert_int_equal(f->events, 1);
}

TEST(a_seek_within_the_playing_clip_skips_its_events_too)
{
    Fixture *f = started(arena, &matcher_node);
    set_inputs(f, 1, 0, 0);
    step(f, 4);
    set_inputs(f, 2, 0.5, 0);
    step(f, 4);
    assert_int_equal(f->events, 0);
}

TEST(a_node_starts_a_fade)
{
    /* Both clips rise equally fast, so only the offset of 10.5 - 0.125 decays. The quintic is at
     * (1 - u)^3 (1 + 3u + 6u^2), which is a half at u = 1/2. */
    Fixture *f = just_jumped(arena, 0.25);
    assert_near(height(f), 9.0 / TICK_RATE + 10.375 * (1 - pow(15.0 / 16, 3) * 310 / 256), 1e-4);
    step(f, 7);
    assert_near(height(f), 10.625 - 10.375 / 2, 1e-4);
    step(f, 8);
    assert_near(height(f), 10.75, 1e-5);
    pool_free(&f->pool);
}

TEST(a_state_that_is_entered_starts_where_its_node_says_without_a_fade)
{
    Fixture *f = started(arena, &matcher_node);
    set_inputs(f, 1, 0.5, 0.25);
    graph_take_choice(&f->actor.run, &(Choices){.next_layer = 1, .spec = {.target = 1}}, 0);
    step(f, 1);
    assert_near(height(f), 10.5 + 1.0 / TICK_RATE, 1e-5);
}

TEST(a_node_changes_root_motion_and_its_jump_adds_none)
{
    RootDelta delta = graph_travel(&just_jumped(arena, 0)->actor.run);
    assert_near(delta.x, 1, 1e-6);
    assert_near(delta.z, 2.0 / TICK_RATE, 1e-6);
}

TEST(a_nodes_state_is_hashed)
{
    Fixture *f = just_jumped(arena, 0);
    uint64_t before = graph_hash(&f->actor.run, 0);
    state_of(f)[LEFT_AT] = 0;
    assert_int_not_equal(graph_hash(&f->actor.run, 0), before);
}

TEST(a_nodes_state_is_kept_over_a_reload)
{
    Fixture *old = just_jumped(arena, 0), *next = unstarted(arena, &matcher_node);
    graph_migrate_copy(&old->actor.run, &next->actor.run);
    assert_memory_equal(state_of(next), ((double[]){1, 1, 0.125}), 3 * sizeof(double));
}

static Fields saved(Fixture *f)
{
    Buffer out = {0};
    put_graph(&out, &f->actor);
    Bytes bytes = {arena_copy(f->arena, out.data, out.size), out.size};
    buffer_free(&out);
    return (Fields){bytes, ARENA_NEW(f->arena, ReadError, 1)};
}

TEST(a_nodes_state_is_saved)
{
    Fixture *old = just_jumped(arena, 0), *next = unstarted(arena, &matcher_node);
    assert_true(get_graph(saved(old), &next->actor));
    assert_memory_equal(state_of(next), ((double[]){1, 1, 0.125}), 3 * sizeof(double));
    assert_int_equal(graph_hash(&next->actor.run, 0), graph_hash(&old->actor.run, 0));
}

TEST(a_save_does_not_fit_another_kind_or_other_state)
{
    NodeKind renamed = matcher_node, reordered = matcher_node;
    renamed.name = "other";
    reordered.state = (const char *[]){"jumps", "playing", "left_at", NULL};
    Fields save = saved(just_jumped(arena, 0));
    assert_false(get_graph(save, &unstarted(arena, &renamed)->actor));
    assert_false(get_graph(save, &unstarted(arena, &reordered)->actor));
}

TEST(the_first_kinds_keep_the_numbers_that_saves_hold)
{
    const char *names[] = {"clip", "blend", "blend1d", "blend2d", "select", "random", "additive"};
    for (int number = 1; number < COUNT_OF(names); number++) {
        NodeKind kind = sum_node;
        kind.name = names[number];
        assert_string_equal(NODE_KINDS[number]->name, kind.name);
        /* The count of clocks, each node's end * 8 + kind, and the event's name. */
        int32_t words[] = {2, 3 * 8 + number, 2 * 8, 3 * 8};
        uint32_t wanted = checksum_crc32(checksum_crc32(0, words, sizeof words), "step", 5);
        Fields layer = get_node(get_node(saved(started(arena, &kind)), "layers"), "first");
        assert_int_equal(get_integer(get_node(layer, "source"), "shape", 0, UINT32_MAX), wanted);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        CASE(weights_follow_a_third_input),
        CASE(a_node_moves_a_clock_and_skips_the_events_between),
        CASE(a_seek_within_the_playing_clip_skips_its_events_too),
        CASE(a_node_starts_a_fade),
        CASE(a_state_that_is_entered_starts_where_its_node_says_without_a_fade),
        CASE(a_node_changes_root_motion_and_its_jump_adds_none),
        CASE(a_nodes_state_is_hashed),
        CASE(a_nodes_state_is_kept_over_a_reload),
        CASE(a_nodes_state_is_saved),
        CASE(a_save_does_not_fit_another_kind_or_other_state),
        CASE(the_first_kinds_keep_the_numbers_that_saves_hold),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
