#include "model/model_tree.h"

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

typedef struct {
    Vec3 min, max;
} Box;

/* Adds the corners of the node's mesh, or without one its origin. */
static void add_corners(Box *box, const ModelNode *node, bool with_mesh, Transform placed)
{
    for (int corner = 0; corner < 8; corner++) {
        Transform point = TRANSFORM_IDENTITY;
        for (int axis = 0; axis < 3 && with_mesh; axis++)
            point.position.raw[axis] =
                (corner >> axis & 1 ? node->mesh_max : node->mesh_min).raw[axis];
        Vec3 position = transform_mul(placed, point).position;
        *box = (Box){glms_vec3_minv(box->min, position), glms_vec3_maxv(box->max, position)};
    }
}

typedef enum { AROUND_SKIN, AROUND_MESHES, AROUND_MESHES_AND_ANIMATED, AROUND_ALL } Around;

static float span_around(const Model *model, Around around)
{
    Transform *placed = memory_new(sizeof *placed * (size_t)model->node_names.count);
    Box box = {VEC3(INFINITY, INFINITY, INFINITY), VEC3(-INFINITY, -INFINITY, -INFINITY)};
    for (int i = 0; i < model->node_names.count; i++) {
        int index = model->depth_first[i];
        const ModelNode *node = &model->nodes[index];
        placed[index] =
            node->parent < 0 ? node->rest : transform_mul(placed[node->parent], node->rest);
        const bool counts[] = {node->is_skin_joint, node->has_mesh,
                               node->has_mesh || node->is_animated, true};
        if (counts[around])
            add_corners(&box, node, around != AROUND_SKIN, placed[index]);
    }
    free(placed);
    return MAX(glms_vec3_max(glms_vec3_sub(box.max, box.min)), 0);
}

float model_span(const Model *model)
{
    bool has_skin = false, has_mesh = false;
    for (int i = 0; i < model->node_names.count; i++) {
        has_skin |= model->nodes[i].is_skin_joint;
        has_mesh |= model->nodes[i].has_mesh;
    }
    if (!has_skin)
        return span_around(model, has_mesh ? AROUND_MESHES_AND_ANIMATED : AROUND_ALL);
    float span = span_around(model, AROUND_SKIN);
    return span > 0 ? span : span_around(model, has_mesh ? AROUND_MESHES : AROUND_ALL);
}
