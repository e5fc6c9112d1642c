#include "asset/model_tree.h"

#include "base/memory.h"

typedef struct {
    int first_child, next_sibling; /* -1 for none */
    bool reached;
} Links;

/* Returns the first root. The others are its siblings. */
static int link_children(const ModelNode *nodes, int count, Links *links)
{
    int first_root = -1;
    for (int node = 0; node < count; node++)
        links[node].first_child = -1;
    for (int node = count - 1; node >= 0; node--) {
        int *first = nodes[node].parent < 0 ? &first_root : &links[nodes[node].parent].first_child;
        links[node].next_sibling = *first;
        *first = node;
    }
    return first_root;
}

static int next_depth_first(const ModelNode *nodes, const Links *links, int node)
{
    if (links[node].first_child >= 0)
        return links[node].first_child;
    while (node >= 0 && links[node].next_sibling < 0)
        node = nodes[node].parent;
    return node < 0 ? -1 : links[node].next_sibling;
}

/* A node that no root leads to is in a loop, or hangs from one. */
static int find_loop(const ModelNode *nodes, Links *links)
{
    int node = 0;
    while (links[node].reached)
        node++;
    for (; !links[node].reached; node = nodes[node].parent)
        links[node].reached = true;
    return node;
}

int model_order_nodes(Model *model, int node_count)
{
    Links *links = memory_new(sizeof *links * (size_t)node_count);
    int *order = ARENA_NEW(&model->arena, int, node_count), count = 0;
    int node = link_children(model->nodes, node_count, links);
    for (; node >= 0; node = next_depth_first(model->nodes, links, node)) {
        links[node].reached = true;
        order[count++] = node;
    }
    int looped = count < node_count ? find_loop(model->nodes, links) : -1;
    free(links);
    model->depth_first = order;
    return looped;
}

void model_choose_ancestors(const Model *model, int node_count, bool *chosen)
{
    for (int i = node_count - 1; i >= 0; i--) {
        int node = model->depth_first[i], parent = model->nodes[node].parent;
        if (chosen[node] && parent >= 0)
            chosen[parent] = true;
    }
}

void model_choose_root_joint(Model *model)
{
    int *depths = memory_new(sizeof *depths * (size_t)model->node_names.count), best = -1;
    for (int i = 0; i < model->node_names.count; i++) {
        int index = model->depth_first[i];
        const ModelNode *node = &model->nodes[index];
        depths[index] = node->parent < 0 ? 0 : depths[node->parent] + 1;
        if (!node->is_skin_joint && !node->is_animated)
            continue;
        bool same_kind = best >= 0 && node->is_skin_joint == model->nodes[best].is_skin_joint;
        if (best < 0 || (same_kind ? depths[index] < depths[best] : node->is_skin_joint))
            best = index;
    }
    free(depths);
    model->root_joint = best;
}

float model_span(const Model *model)
{
    Transform *placed = memory_new(sizeof *placed * (size_t)model->node_names.count);
    Vec3 least = VEC3(INFINITY, INFINITY, INFINITY), most = glms_vec3_negate(least);
    for (int i = 0; i < model->node_names.count; i++) {
        int index = model->depth_first[i];
        const ModelNode *node = &model->nodes[index];
        placed[index] =
            node->parent < 0 ? node->rest : transform_mul(placed[node->parent], node->rest);
        if (node->is_skin_joint) {
            least = glms_vec3_minv(least, placed[index].position);
            most = glms_vec3_maxv(most, placed[index].position);
        }
    }
    free(placed);
    return MAX(glms_vec3_max(glms_vec3_sub(most, least)), 0);
}
