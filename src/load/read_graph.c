/* A character's params, layers, states and blend trees, from the compiler's tables. */
#include "graph/node.h"
#include "graph/prepare.h"
#include "graph/rotation_bounds.h"
#include "graph/travel.h"
#include "graph/warp.h"
#include "load/settings.h"
#include "math/exact.h"

/* Metres of rise and fall that are more than the bob of a gait. */
static const double LEAST_CLIMB = 0.2;

static void item_param(const TableReader *reader, void *item)
{
    static const char *const kinds[] = {"float", "int", "bool", "vec3", "trigger", NULL};
    Param *param = item;
    *param = (Param){.kind = read_choice(reader, "kind", kinds),
                     .cell = read_int(reader, "cell"),
                     .min = read_number(reader, "min"),
                     .max = read_number(reader, "max"),
                     .smooth = read_number(reader, "smooth"),
                     .buffer = read_number(reader, "buffer")};
    read_numbers_into(reader, "initial", param->initial, 3);
    param_prepare(param, reader->tick_rate);
}

static void list_node_names(const char *names[MAX_NODE_KINDS])
{
    for (int i = 0; i < MAX_NODE_KINDS; i++)
        names[i] = NODE_KINDS[i] ? NODE_KINDS[i]->name : NULL;
}

void export_node_names(lua_State *lua)
{
    const char *names[MAX_NODE_KINDS];
    list_node_names(names);
    set_name_list(lua, "node_kinds", names);
}

static void item_node(const TableReader *reader, void *item)
{
    const char *names[MAX_NODE_KINDS];
    list_node_names(names);
    const NodeKind *kind = NODE_KINDS[read_choice(reader, "kind", names)];
    int count = 0;
    while (count < MAX_NODE_INPUTS && kind->inputs[count])
        count++;
    Value *inputs = ARENA_NEW(reader->arena, Value, count);
    for (int i = 0; i < count; i++)
        inputs[i] = read_value(reader, kind->inputs[i]);
    SettingsReader settings = settings_reader(reader);
    *(Node *)item = (Node){.kind = kind,
                           .end = read_int(reader, "after"),
                           .leaf = read_int(reader, "leaf"),
                           .inputs = inputs,
                           .definition = kind->read ? kind->read(&settings) : NULL,
                           .input_count = count,
                           .key = read_value(reader, "key")};
}

static void item_edge(const TableReader *reader, void *item)
{
    static const char *const kinds[] = {"instant", "low", "high", NULL};
    *(EventEdge *)item = (EventEdge){read_choice(reader, "kind", kinds), read_int(reader, "slot"),
                                     read_number(reader, "at"), read_number(reader, "other_end"),
                                     read_bytes(reader, "data")};
}

static void item_warp(const TableReader *reader, void *item)
{
    static const char *const facings[] = {"animated", "target", "direction", NULL};
    IkTarget target = read_ik_target(reader, "target", 0);
    Vec3 forward = read_vec3(reader, "forward");
    *(Warp *)item = (Warp){.id = read_int(reader, "id"),
                           .from = read_number(reader, "from"),
                           .to = read_number(reader, "to"),
                           .inputs = READ_LIST(reader, "inputs", Value, item_value, NULL),
                           .target = target.joint,
                           .in_model_space = target.in_model_space,
                           .joint = read_joint(reader, "node"),
                           .facing = read_choice(reader, "facing", facings),
                           .forward = exact_atan2(forward.x, forward.z),
                           .max_distance = read_number(reader, "max_distance"),
                           .max_angle = read_radians(reader, "max_angle")};
}

static void item_leaf(const TableReader *reader, void *item)
{
    ClipNode *leaf = item;
    *leaf = (ClipNode){.name = read_string(reader, "name"),
                       .node = read_int(reader, "node"),
                       .clip = read_int(reader, "clip"),
                       .group = read_int(reader, "group"),
                       .duration = read_number(reader, "duration"),
                       .speed = read_value(reader, "speed"),
                       .reversed = read_flag(reader, "reversed"),
                       .knots = READ_LIST(reader, "knots", double, item_double, NULL)};
    leaf->root = read_flag(reader, "travels") ? reader->root_tracks[leaf->clip] : NULL;
    leaf->travel_scale = read_value(reader, "travel_scale");
    leaf->warps = READ_LIST(reader, "warps", Warp, item_warp, &leaf->warp_count);
    leaf->rises = read_flag(reader, "rises");
    leaf->climbs =
        read_flag(reader, "climbs") || (leaf->root && root_track_height(leaf->root) > LEAST_CLIMB);
    leaf->edges = READ_LIST(reader, "edges", EventEdge, item_edge, &leaf->edge_count);
}

static void item_marker(const TableReader *reader, void *item)
{
    *(Marker *)item = (Marker){read_string(reader, "name"), read_number(reader, "at")};
}

static void item_sync_group(const TableReader *reader, void *item)
{
    SyncGroup *group = item;
    *group = (SyncGroup){.first_leaf = read_int(reader, "first_leaf"),
                         .leaf_count = read_int(reader, "leaf_count"),
                         .loop = read_flag(reader, "loop"),
                         .additive = read_flag(reader, "additive"),
                         .rewinds = read_flag(reader, "rewinds"),
                         .time_driven = read_flag(reader, "driven_time"),
                         .time = read_value(reader, "driven_time"),
                         .time_span = read_number(reader, "time_span")};
    group->knots = READ_LIST(reader, "knots", double, item_double, &group->knot_count);
    group->markers = READ_LIST(reader, "markers", Marker, item_marker, &group->marker_count);
}

static void item_slot(const TableReader *reader, void *item)
{
    *(EventSlot *)item = (EventSlot){read_string(reader, "name"), read_string(reader, "end_name"),
                                     read_int(reader, "group"), read_int(reader, "occurrence")};
}

static Tree read_tree(const TableReader *reader)
{
    Tree tree = {0};
    lua_getfield(reader->lua, -1, "tree");
    Node *nodes = READ_LIST(reader, "nodes", Node, item_node, &tree.node_count);
    tree.nodes = nodes;
    tree.leaves = READ_LIST(reader, "leaves", ClipNode, item_leaf, &tree.leaf_count);
    tree.sync_groups =
        READ_LIST(reader, "sync_groups", SyncGroup, item_sync_group, &tree.sync_group_count);
    tree.slots = READ_LIST(reader, "slots", EventSlot, item_slot, &tree.slot_count);
    lua_pop(reader->lua, 1);
    tree_prepare(&tree, nodes);
    travel_prepare(reader->arena, &tree);
    return tree;
}

void item_condition(const TableReader *reader, void *item)
{
    static const char *const kinds[] = {"equal", "above", "below", "between", NULL};
    *(Condition *)item = (Condition){
        read_choice(reader, "kind", kinds), read_int(reader, "param"), read_int(reader, "cell"),
        read_number(reader, "a"),           read_number(reader, "b"),  read_string(reader, "text")};
}

static TransitionSpec read_transition_spec(const TableReader *reader)
{
    static const char *const curves[] = {"linear", "bezier", "inertial", NULL};
    TransitionSpec spec = {.target = read_int(reader, "target"),
                           .restart = read_flag(reader, "restart"),
                           .freeze = read_flag(reader, "freeze"),
                           .sync = read_flag(reader, "sync"),
                           .seek = read_flag(reader, "offset"),
                           .offset = read_number(reader, "offset"),
                           .fade = {.curve = read_choice(reader, "curve", curves),
                                    .locked = read_flag(reader, "locked")}};
    read_numbers_into(reader, "bezier", spec.fade.bezier, 4);
    return spec;
}

static void item_transition(const TableReader *reader, void *item)
{
    Transition *transition = item;
    *transition = (Transition){.spec = read_transition_spec(reader),
                               .fade = read_value(reader, "fade"),
                               .trigger = read_int(reader, "trigger"),
                               .when = read_int(reader, "when"),
                               .at_end = read_flag(reader, "at_end"),
                               .has_window = read_flag(reader, "window"),
                               .lead = read_number(reader, "lead"),
                               .where = read_string(reader, "where")};
    transition->conditions =
        READ_LIST(reader, "tests", Condition, item_condition, &transition->condition_count);
    read_numbers_into(reader, "window", transition->window, 2);
}

static Transitions read_transitions(const TableReader *reader)
{
    Transitions transitions;
    transitions.items =
        READ_LIST(reader, "transitions", Transition, item_transition, &transitions.count);
    return transitions;
}

static void item_entry_value(const TableReader *reader, void *item)
{
    *(EntryValue *)item = (EntryValue){read_value(reader, "source"), read_int(reader, "cell")};
}

static void item_state(const TableReader *reader, void *item)
{
    State *state = item;
    *state = (State){.parent = read_int(reader, "parent"),
                     .first_child = read_int(reader, "first_child"),
                     .depth = read_int(reader, "depth"),
                     .resume = read_flag(reader, "resume"),
                     .speed = read_value(reader, "speed"),
                     .on_enter = read_int(reader, "on_enter"),
                     .on_stay = read_int(reader, "on_stay"),
                     .on_leave = read_int(reader, "on_leave"),
                     .transitions = read_transitions(reader),
                     .tree = read_tree(reader),
                     .tags = read_texts(reader, "tags")};
    state->entry_values =
        READ_LIST(reader, "entry_values", EntryValue, item_entry_value, &state->entry_value_count);
}

static void item_layer(const TableReader *reader, void *item)
{
    int count;
    State *states = READ_LIST(reader, "states", State, item_state, &count);
    for (int i = 0; i < count; i++) {
        int *lineage = ARENA_NEW(reader->arena, int, states[i].depth + 1);
        for (int state = i; state != NO_STATE; state = states[state].parent)
            lineage[states[state].depth] = state;
        states[i].lineage = lineage;
    }
    *(Layer *)item = (Layer){.states = states,
                             .paths = read_names(reader, "states", "path"),
                             .transitions = read_transitions(reader),
                             .weight = read_value(reader, "weight"),
                             .additive = read_flag(reader, "additive"),
                             .masked = read_flag(reader, "mask")};
}

static const float *read_mask(const TableReader *reader)
{
    const Skeleton *skeleton = reader->skeleton;
    int scalar_count;
    const float *by_node = READ_LIST(reader, "nodes", float, item_float, NULL);
    const int *scalars = READ_LIST(reader, "scalars", int, item_int, &scalar_count);
    float *weights =
        ARENA_NEW(reader->arena, float, skeleton->joint_count + skeleton->scalar_rows * LANES);
    for (int joint = 0; joint < skeleton->joint_count; joint++)
        weights[joint] = skeleton->nodes[joint] < 0 ? 0 : by_node[skeleton->nodes[joint]];
    for (int i = 0; i < scalar_count; i++)
        weights[skeleton->joint_count + scalars[i]] = 1;
    return weights;
}

static void item_pose_layer(const TableReader *reader, void *item)
{
    const float *weights =
        lua_getfield(reader->lua, -1, "mask") == LUA_TTABLE ? read_mask(reader) : NULL;
    lua_pop(reader->lua, 1);
    *(PoseLayer *)item =
        pose_layer_build(reader->arena, reader->skeleton, weights, read_flag(reader, "additive"),
                         read_flag(reader, "model_space"));
}

void read_graph(const TableReader *reader, Character *character)
{
    Graph *graph = &character->graph;
    Layer *layers = READ_LIST(reader, "layers", Layer, item_layer, NULL);
    graph->tick_rate = reader->tick_rate;
    graph->params = READ_LIST(reader, "params", Param, item_param, NULL);
    graph->param_names = read_names(reader, "params", "name");
    graph->initial_cells = READ_LIST(reader, "cells", double, item_double, &graph->cell_count);
    graph->layers = layers;
    graph->layer_names = read_names(reader, "layers", "name");
    graph_prepare(reader->arena, graph, layers);
    character->library.layers = READ_LIST(reader, "layers", PoseLayer, item_pose_layer, NULL);
    rotation_bounds_prepare(reader->arena, graph, layers, &character->library,
                            character->clip_count);
}
