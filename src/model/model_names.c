/* Makes the names of nodes, and of morphs, all different. */
#include "model/model_tree.h"

/* The suffix is repeated if the file itself has a name like that. */
static const char *with_suffix(Arena *scratch, const Names *originals, const char *name, int number)
{
    do
        name = arena_format(scratch, "%s#%d", name, number);
    while (names_find(originals, name) >= 0);
    return name;
}

static int claim_to_name(const ModelNode *node, bool in_skeleton)
{
    return node->is_skin_joint ? 3 : node->is_animated ? 2 : in_skeleton;
}

/* For the first node of each name, the node that keeps the name. */
static int *choose_keepers(Arena *scratch, const Model *model, const Names *originals)
{
    const ModelNode *nodes = model->nodes;
    bool *in_skeleton = ARENA_NEW(scratch, bool, originals->count);
    for (int node = 0; node < originals->count; node++)
        in_skeleton[node] = nodes[node].is_skin_joint || nodes[node].is_animated;
    model_choose_ancestors(model, originals->count, in_skeleton);

    int *keepers = ARENA_NEW(scratch, int, originals->count);
    for (int node = 0; node < originals->count; node++) {
        int first = names_find(originals, originals->items[node]), keeper = keepers[first];
        if (node == first || claim_to_name(&nodes[node], in_skeleton[node]) >
                                 claim_to_name(&nodes[keeper], in_skeleton[keeper]))
            keepers[first] = node;
    }
    return keepers;
}

void model_name_nodes(Model *model, int node_count)
{
    Arena scratch = {0};
    const char **names = ARENA_NEW(&scratch, const char *, node_count);
    for (int node = 0; node < node_count; node++)
        names[node] = model->nodes[node].file_name;
    Names originals = names_build(&scratch, names, node_count);
    const int *keepers = choose_keepers(&scratch, model, &originals);
    for (int node = 0; node < node_count; node++) {
        if (keepers[names_find(&originals, names[node])] != node)
            names[node] = with_suffix(&scratch, &originals, names[node], node);
    }
    model->node_names = names_build(&model->arena, names, node_count);
    arena_free(&scratch);
}

/* Renames every morph whose name an earlier one has, by its node or else by its own index. */
static void rename_repeats(Arena *scratch, const Model *model, const char **names, int count,
                           bool by_node)
{
    Names originals = names_build(scratch, names, count);
    for (int morph = 0, node = 0; morph < count; morph++) {
        while (morph >= model->nodes[node].first_morph + model->nodes[node].morph_count)
            node++;
        if (names_find(&originals, names[morph]) != morph)
            names[morph] = with_suffix(scratch, &originals, names[morph], by_node ? node : morph);
    }
}

void model_name_morphs(Model *model, const char *const *names, int count)
{
    Arena scratch = {0};
    const char **unique = ARENA_NEW(&scratch, const char *, count);
    for (int morph = 0; morph < count; morph++)
        unique[morph] = names[morph];
    rename_repeats(&scratch, model, unique, count, true);
    /* One mesh may itself repeat a name. */
    rename_repeats(&scratch, model, unique, count, false);
    model->morph_names = names_build(&model->arena, unique, count);
    arena_free(&scratch);
}
