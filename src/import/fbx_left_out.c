#include "import/fbx_left_out.h"

#include "base/memory.h"

/* Blender keys each blend shape twice: on its channel, and as a property of its geometry. */
static bool is_played(const FbxObject *curve_node)
{
    return bytes_start_with(curve_node->property, "Lcl ") ||
           fbx_text_is(curve_node->property, "DeformPercent") ||
           fbx_object_is(curve_node->driven, "Geometry", "Mesh");
}

static bool changes(const FbxFile *fbx, const FbxObject *curve_node)
{
    bool found = false;
    FBX_FOR_MEMBERS (curve, curve_node, "AnimationCurve", NULL) {
        FbxArray values;
        bool is_read =
            fbx_read_array(fbx, curve->object->record, "KeyValueFloat", &values, &(Error){0});
        for (size_t i = 1; is_read && i < values.count; i++)
            found |= values.items[i] != values.items[0];
        free(values.items);
    }
    return found;
}

Names fbx_left_out(Arena *arena, const FbxFile *fbx, FbxObjects objects, const char *take)
{
    const FbxObject *stack = fbx_find_stack(objects, take);
    if (!stack)
        return (Names){0};
    LIST(const char *) all = {0};
    FBX_FOR_MEMBERS (layer, stack, "AnimationLayer", NULL)
        FBX_FOR_MEMBERS (link, layer->object, "AnimationCurveNode", NULL) {
            const FbxObject *node = link->object;
            if (node->driven && !is_played(node) && changes(fbx, node))
                LIST_PUSH(all, arena_format(arena, "%s.%.*s", node->driven->name,
                                            (int)node->property.size, node->property.data));
        }
    Names names = names_build(arena, all.items, all.count);
    free(all.items);
    return names;
}
