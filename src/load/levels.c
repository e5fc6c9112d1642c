/* Opens the models of levels for the Lua compiler, builds their trees, and reads the result. */
#include "derive/model_triangles.h"
#include "load/meshes.h"
#include "load/native.h"
#include "load/shared_trees.h"
#include "script/fields.h"
#include "script/vector.h"
#include "script/watchdog.h"

/* Metres from a level's origin. Further out, floats are coarser than a step of a stair. */
static const float MAX_REACH = 1e6f;

static int handle_of(const Loader *loader, const Model *model)
{
    int handle = 0;
    while (loader->models.items[handle].model != model)
        handle++;
    return handle;
}

int native_open_level(lua_State *lua)
{
    Script *script = script_of(lua);
    Error err;
    const char *path = native_find_file(script, luaL_checkstring(lua, 1), &err);
    const Model *model = path ? script_open_meshes(script, path, &err) : NULL;
    if (!model)
        return native_push_failure(lua, &err);
    for (int i = 1; i < model->file_count; i++)
        native_note_file(script, model->files[i]);
    lua_pushinteger(lua, handle_of(script->loader, model));
    lua_newtable(lua);
    for (int i = 0; lua_toboolean(lua, 2) && i < model->node_names.count; i++) {
        lua_pushstring(lua, model->node_names.items[i]);
        append(lua);
    }
    return 2;
}

/* A node that the table at `index` has no word on does as its parent does. */
static const bool *choose_nodes(lua_State *lua, int index, const Model *model, bool by_default)
{
    bool *chosen = (bool *)lua_newuserdatauv(lua, (size_t)model->node_names.count + 1, 0) + 1;
    chosen[-1] = by_default;
    for (int i = 0; i < model->node_names.count; i++) {
        int node = model->depth_first[i];
        chosen[node] = lua_rawgeti(lua, index, node) == LUA_TNIL ? chosen[model->nodes[node].parent]
                                                                 : lua_toboolean(lua, -1);
        lua_pop(lua, 1);
    }
    return chosen;
}

static bool check_reach(const Vec3 *corners, int count, Error *err)
{
    for (const Vec3 *each = corners; each < corners + 3 * (size_t)count; each++) {
        if (!(fabsf(each->x) <= MAX_REACH && fabsf(each->y) <= MAX_REACH &&
              fabsf(each->z) <= MAX_REACH))
            return FAIL(err, "it reaches more than 1000 km from its origin; check its scale");
    }
    return true;
}

int native_build_level(lua_State *lua)
{
    enum { MODEL = 1, SCALE, BY_DEFAULT, NODES };
    Loader *loader = loader_of(lua);
    const Model *model = loader->models.items[luaL_checkinteger(lua, MODEL)].model;
    double scale[3] = {1, 1, 1};
    vector_read(lua, SCALE, scale, 3);
    const bool *chosen = choose_nodes(lua, NODES, model, lua_toboolean(lua, BY_DEFAULT));
    int count;
    Vec3 *corners = model_rest_triangles(
        model, chosen, VEC3((float)scale[0], (float)scale[1], (float)scale[2]), &count);
    Error err;
    const LevelTree *tree =
        check_reach(corners, count, &err) ? level_tree_share(corners, count) : NULL;
    free(corners);
    watchdog_charge_outer();
    if (!tree)
        return native_push_failure(lua, &err);
    LIST_PUSH(loader->trees, tree);
    lua_newtable(lua);
    set_integer(lua, "tree", loader->trees.count - 1);
    set_integer(lua, "triangles", tree->triangle_count);
    const DVec3 low = tree->bounds.low, high = tree->bounds.high;
    set_vector(lua, "min", VEC3((float)low.x, (float)low.y, (float)low.z));
    set_vector(lua, "max", VEC3((float)high.x, (float)high.y, (float)high.z));
    return 1;
}

static void item_level(const TableReader *reader, void *item)
{
    const Loader *loader = loader_of(reader->lua);
    double turn[4];
    read_numbers_into(reader, "rotation", turn, 4);
    int tag_count;
    const char **tags = READ_LIST(reader, "tags", const char *, item_text, &tag_count);
    Level *level = item;
    *level =
        (Level){.first_with_model = read_int(reader, "first_with_model"),
                .tree = loader->trees.items[read_int(reader, "tree")],
                .placement = {read_vec3(reader, "position"),
                              {{(float)turn[0], (float)turn[1], (float)turn[2], (float)turn[3]}}},
                .actor = read_string(reader, "actor"),
                .tags = names_build(reader->arena, tags, tag_count),
                .description = read_bytes(reader, "description")};
    if (!read_flag(reader, "is_first"))
        return;
    const Model *model = loader->models.items[read_int(reader, "model")].model;
    level->model_path = arena_text(reader->arena, model->files[0]);
    level->model_references = names_build(reader->arena, model->references, model->reference_count);
    level->model_glb = bytes_copy(reader->arena, model->as_glb);
}

Levels read_levels(const TableReader *reader)
{
    int count, fixed_count = 0;
    const Level *items = READ_LIST(reader, "levels", Level, item_level, &count);
    PlacedLevel *fixed = ARENA_TAKE(reader->arena, PlacedLevel, count);
    for (int i = 0; i < count; i++) {
        if (!items[i].actor)
            fixed[fixed_count++] = level_place(items[i].tree, items[i].placement, i, 0);
    }
    return (Levels){items, read_names(reader, "levels", "name"), {fixed, fixed_count}};
}
