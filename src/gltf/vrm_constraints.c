/* VRMC_node_constraint, which any glTF's nodes may have. */
#include "gltf/gltf.h"

static const char EXTENSION[] = "VRMC_node_constraint";

/* In the order of NodeConstraintKind. */
static const char *const KINDS[] = {"roll", "aim", "rotation"};

static bool read_axis(const cJSON *object, NodeConstraint *constraint, Error *err)
{
    static const char *const rolls[] = {"X", "Y", "Z"};
    static const char *const aims[] = {"PositiveX", "PositiveY", "PositiveZ",
                                       "NegativeX", "NegativeY", "NegativeZ"};
    int axis = 0;
    if ((constraint->kind == CONSTRAIN_ROLL &&
         !field_choice(object, "rollAxis", REQUIRED, rolls, COUNT_OF(rolls), &axis, err)) ||
        (constraint->kind == CONSTRAIN_AIM &&
         !field_choice(object, "aimAxis", REQUIRED, aims, COUNT_OF(aims), &axis, err)))
        return false;
    constraint->axis.raw[axis % 3] = axis < 3 ? 1 : -1;
    return true;
}

static bool read_settings(const Gltf *gltf, const cJSON *object, NodeConstraint *constraint,
                          Error *err)
{
    if (!field_index(object, "source", REQUIRED, &gltf->json.nodes, &constraint->source, err) ||
        !field_float(object, "weight", &constraint->weight, err) ||
        !read_axis(object, constraint, err))
        return false;
    constraint->weight = CLAMP(constraint->weight, 0, 1);
    return constraint->source != constraint->target || FAIL(err, "source: is the node itself");
}

/* Leaves the source at -1 if there is none. */
static bool read_constraint(const Gltf *gltf, const cJSON *extension, NodeConstraint *constraint,
                            Error *err)
{
    const cJSON *all, *object = NULL;
    if (!field_object(extension, "constraint", OPTIONAL, &all, err))
        return false;
    for (int kind = 0; kind < COUNT_OF(KINDS) && !object; kind++) {
        constraint->kind = (NodeConstraintKind)kind;
        if (!field_object(all, KINDS[kind], OPTIONAL, &object, err))
            return FAIL_IN(err, "constraint.");
    }
    return !object || read_settings(gltf, object, constraint, err) ||
           FAIL_IN(err, "constraint.%s.", KINDS[constraint->kind]);
}

/* Constraints are sorted by a depth-first search of what must be known first. Each node has two
 * values, its local rotation and its frame in model space, and each value needs at most two others.
 */
enum { ROTATION, FRAME, VALUES_PER_NODE };

typedef struct {
    bool is_open, is_done;
    int needs_seen, needed_by; /* the latter is -1 where the search began */
} Visit;

typedef struct {
    const ModelNode *nodes;
    const NodeConstraint *of_node;
    Visit *visits;
    NodeConstraint *sorted;
    int count;
} Sorter;

/* Negative for the parent of a root. */
static int value_of(int node, int which)
{
    return node * VALUES_PER_NODE + which;
}

static const NodeConstraint *constraint_of(const Sorter *sorter, int value)
{
    const NodeConstraint *constraint = &sorter->of_node[value / VALUES_PER_NODE];
    return value % VALUES_PER_NODE == ROTATION && constraint->source >= 0 ? constraint : NULL;
}

/* The first or second value that `value` needs, or a negative number. */
static int need_of(const Sorter *sorter, int value, bool is_second)
{
    int node = value / VALUES_PER_NODE;
    const NodeConstraint *constraint = constraint_of(sorter, value);
    if (value % VALUES_PER_NODE == FRAME)
        return is_second ? value_of(sorter->nodes[node].parent, FRAME) : value_of(node, ROTATION);
    if (constraint && constraint->kind == CONSTRAIN_AIM)
        return value_of(sorter->nodes[is_second ? constraint->source : node].parent, FRAME);
    return constraint && is_second ? value_of(constraint->source, ROTATION) : -1;
}

/* A loop with one constraint is a node that aims at its own descendant, which is allowed. */
static bool check_loop(const Sorter *sorter, int from, int back_to, Error *err)
{
    const NodeConstraint *first = NULL;
    for (int value = from;; value = sorter->visits[value].needed_by) {
        const NodeConstraint *constraint = constraint_of(sorter, value);
        if (first && constraint)
            return FAIL(err,
                        "nodes[%d].extensions.%s: it and that of nodes[%d] depend on each other",
                        constraint->target, EXTENSION, first->target);
        first = first ? first : constraint;
        if (value == back_to)
            return true;
    }
}

static bool sort_from(Sorter *sorter, int value, Error *err)
{
    sorter->visits[value].needed_by = -1;
    while (value >= 0 && !sorter->visits[value].is_done) {
        Visit *visit = &sorter->visits[value];
        visit->is_open = visit->needs_seen < 2;
        if (!visit->is_open) {
            visit->is_done = true;
            if (constraint_of(sorter, value))
                sorter->sorted[sorter->count++] = *constraint_of(sorter, value);
            value = visit->needed_by;
            continue;
        }
        int need = need_of(sorter, value, visit->needs_seen++);
        if (need < 0 || sorter->visits[need].is_done)
            continue;
        if (!sorter->visits[need].is_open) {
            sorter->visits[need].needed_by = value;
            value = need;
        } else if (!check_loop(sorter, value, need, err)) {
            return false;
        }
    }
    return true;
}

bool gltf_read_constraints(Gltf *gltf, Error *err)
{
    int node_count = gltf->json.nodes.count, count = 0;
    NodeConstraint *of_node = ARENA_TAKE(&gltf->scratch, NodeConstraint, node_count);
    for (int node = 0; node < node_count; node++) {
        const cJSON *extensions = json_member(gltf->json.nodes.items[node], "extensions");
        of_node[node] = (NodeConstraint){.target = node, .source = -1, .weight = 1};
        if (!read_constraint(gltf, json_member(extensions, EXTENSION), &of_node[node], err))
            return FAIL_IN(err, "nodes[%d].extensions.%s.", node, EXTENSION);
        count += of_node[node].source >= 0;
    }
    if (!count)
        return true;
    Sorter sorter = {gltf->nodes, of_node,
                     ARENA_NEW(&gltf->scratch, Visit, VALUES_PER_NODE * node_count),
                     .sorted = ARENA_TAKE(&gltf->model->arena, NodeConstraint, count)};
    for (int node = 0; node < node_count; node++) {
        if (!sort_from(&sorter, value_of(node, ROTATION), err))
            return false;
    }
    gltf->model->constraints = (NodeConstraints){sorter.sorted, sorter.count};
    return true;
}
