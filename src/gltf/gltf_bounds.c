/* The box around each node's mesh, from the bounds that glTF requires of positions, so that no
 * vertex is read. Every index here has been checked. */
#include "gltf/gltf.h"

static void bound_mesh(const Gltf *gltf, const cJSON *mesh, ModelNode *node)
{
    bool is_first = true;
    const cJSON *primitive, *primitives = json_member(mesh, "primitives");
    cJSON_ArrayForEach (primitive, primitives) {
        const cJSON *positions = json_member(json_member(primitive, "attributes"), "POSITION");
        Vec3 min, max;
        if (!positions || !gltf_accessor_bounds(gltf, positions->valueint, &min, &max))
            continue;
        node->mesh_min = is_first ? min : glms_vec3_minv(node->mesh_min, min);
        node->mesh_max = is_first ? max : glms_vec3_maxv(node->mesh_max, max);
        is_first = false;
    }
}

void gltf_read_mesh_bounds(Gltf *gltf)
{
    const ModelNode **first_user =
        ARENA_NEW(&gltf->scratch, const ModelNode *, gltf->json.meshes.count);
    for (int i = 0; i < gltf->json.nodes.count; i++) {
        ModelNode *node = &gltf->nodes[i];
        if (!node->has_mesh)
            continue;
        int mesh = json_member(gltf->json.nodes.items[i], "mesh")->valueint;
        if (!first_user[mesh]) {
            bound_mesh(gltf, gltf->json.meshes.items[mesh], node);
            first_user[mesh] = node;
        }
        node->mesh_min = first_user[mesh]->mesh_min;
        node->mesh_max = first_user[mesh]->mesh_max;
    }
}
