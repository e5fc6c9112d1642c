/* A character's skins, and the morph targets that it derives from sculpted copies. */
#include "derive/skins.h"
#include "load/meshes.h"
#include "load/table_reader.h"

/* The mesh of the node that a field names, in the model that another names. */
static const Mesh *read_mesh(const TableReader *reader, const char *model_key, const char *node_key)
{
    Script *script = script_of(reader->lua);
    const char *where = read_string(reader, "where");
    const OpenModel open = script->loader->models.items[read_int(reader, model_key)];
    Error err;
    const Model *model = script_open_meshes(script, open.path, &err);
    if (!model)
        script_fail(reader->lua, "%s%s", where, err.message);
    const Mesh *mesh = model_find_mesh(model, read_int(reader, node_key));
    if (!mesh)
        script_fail(reader->lua, "%sits %s is a node without a mesh", where, node_key);
    return mesh;
}

static void item_derived_morph(const TableReader *reader, void *item)
{
    const Mesh *base = read_mesh(reader, "model", "mesh"),
               *copy = read_mesh(reader, "from", "sculpt");
    if (base->vertex_count != copy->vertex_count)
        script_fail(reader->lua,
                    "%sthe sculpt has %d vertices and the mesh %d; they must be the same vertices, "
                    "in the same order",
                    read_string(reader, "where"), copy->vertex_count, base->vertex_count);
    bool same_file = read_int(reader, "model") == read_int(reader, "from");
    *(DerivedMorph *)item =
        (DerivedMorph){base->node, same_file ? copy->node : -1, base->vertex_count,
                       mesh_difference(reader->arena, base, copy, read_int(reader, "morph"))};
}

void read_surface(const TableReader *reader, Character *character)
{
    const Model *model = reader->model;
    Skin *skins = ARENA_NEW(reader->arena, Skin, model->skin_count);
    for (int i = 0; i < model->skin_count; i++)
        skins[i] = model_bind_skin(reader->arena, model, i, reader->skeleton);
    SkinSet *surface = &character->surface;
    *surface = (SkinSet){.skins = skins, .skin_count = model->skin_count};
    if (model->skin_problem)
        surface->skin_problem = arena_text(reader->arena, model->skin_problem);
    surface->sculpts =
        READ_LIST(reader, "sculpts", DerivedMorph, item_derived_morph, &surface->sculpt_count);
}
