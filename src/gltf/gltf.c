#include "gltf/gltf.h"

#include <string.h>

#include "gltf/uri.h"
#include "model/model_tree.h"

bool gltf_read_each(Gltf *gltf, const ObjectList *list, GltfObjectReader *read, Error *err)
{
    for (int i = 0; i < list->count; i++) {
        if (!read(gltf, list->items[i], i, err))
            return FAIL_IN(err, "%s[%d].", list->name, i);
    }
    return true;
}

bool gltf_check_extensions(const Gltf *gltf, const cJSON *object, Error *err)
{
    const cJSON *extensions, *extension;
    if (!field_object(object, "extensions", OPTIONAL, &extensions, err))
        return false;
    cJSON_ArrayForEach (extension, extensions) {
        if (names_find(&gltf->required_extensions, extension->string) >= 0)
            return FAIL(err,
                        "extensions: the animation needs %.100s, which is not supported; "
                        "export the file without it",
                        extension->string);
    }
    return true;
}

static bool check_version(const cJSON *root, Error *err)
{
    const cJSON *asset;
    const char *version = "", *least = "2.0";
    if (!cJSON_IsObject(root))
        return FAIL(err, "is not glTF: its JSON is %s, not an object", json_type_name(root));
    if (!field_object(root, "asset", REQUIRED, &asset, err))
        return false;
    if (!field_text(asset, "version", REQUIRED, &version, err) ||
        !field_text(asset, "minVersion", OPTIONAL, &least, err))
        return FAIL_IN(err, "asset.");
    if (strncmp(version, "2.", 2) != 0)
        return FAIL(err, "asset.version: is '%.20s', and only glTF 2 is supported", version);
    if (strcmp(least, "2.0") != 0)
        return FAIL(err, "asset.minVersion: is '%.20s', and only glTF 2.0 is supported", least);
    return true;
}

static bool read_required_extensions(Gltf *gltf, Error *err)
{
    const cJSON *array, *name;
    if (!field_array(gltf->root, "extensionsRequired", OPTIONAL, &array, err))
        return false;
    const char **names = ARENA_TAKE(&gltf->scratch, const char *, cJSON_GetArraySize(array));
    int count = 0;
    cJSON_ArrayForEach (name, array) {
        if (!cJSON_IsString(name))
            return FAIL(err, "extensionsRequired[%d]: must be a string, not %s", count,
                        json_type_name(name));
        names[count++] = name->valuestring;
    }
    gltf->required_extensions = names_build(&gltf->scratch, names, count);
    return true;
}

static bool index_lists(Gltf *gltf, Error *err)
{
    const struct {
        const char *key;
        ObjectList *list;
    } lists[] = {
        {"buffers", &gltf->json.buffers},     {"bufferViews", &gltf->json.views},
        {"accessors", &gltf->json.accessors}, {"nodes", &gltf->json.nodes},
        {"meshes", &gltf->json.meshes},       {"skins", &gltf->json.skins},
        {"scenes", &gltf->json.scenes},       {"animations", &gltf->json.animations},
    };
    for (int i = 0; i < COUNT_OF(lists); i++) {
        if (!field_list(&gltf->scratch, gltf->root, lists[i].key, OPTIONAL, lists[i].list, err))
            return false;
    }
    return true;
}

static void list_files(const Gltf *gltf)
{
    Model *model = gltf->model;
    const char **paths = ARENA_NEW(&model->arena, const char *, gltf->files.count);
    for (int i = 0; i < gltf->files.count; i++)
        paths[i] = arena_text(&model->arena, gltf->files.items[i].path);
    model->files = paths;
    model->file_count = gltf->files.count;
}

/* A renderer needs these, though the animation may not, so one that makes no sense is skipped.
 */
static void list_references(const Gltf *gltf)
{
    Model *model = gltf->model;
    const cJSON *lists[] = {json_member(gltf->root, "buffers"), json_member(gltf->root, "images")};
    int most = cJSON_GetArraySize(lists[0]) + cJSON_GetArraySize(lists[1]);
    const char **references = ARENA_NEW(&model->arena, const char *, most);
    for (int i = 0; i < COUNT_OF(lists); i++) {
        const cJSON *item;
        cJSON_ArrayForEach (item, lists[i]) {
            const char *uri = cJSON_GetStringValue(json_member(item, "uri"));
            Error ignored;
            if (uri && !uri_is_data(uri) &&
                uri_decode_path(&model->arena, uri, &references[model->reference_count], &ignored))
                model->reference_count++;
        }
    }
    model->references = references;
}

static bool read_document(Gltf *gltf, GltfHooks hooks, Error *err)
{
    if (!check_version(gltf->root, err) || !read_required_extensions(gltf, err) ||
        !index_lists(gltf, err) || !gltf_read_buffers(gltf, err) ||
        !gltf_read_accessors(gltf, err) || !gltf_read_nodes(gltf, err) ||
        !gltf_read_morphs(gltf, err) ||
        !(hooks.read_animations ? hooks.read_animations(gltf, hooks.context, err)
                                : gltf_read_animations(gltf, err)) ||
        (gltf->model->lines && !gltf_read_lines(gltf, err)) || !gltf_read_vrm(gltf, err) ||
        (gltf->model->mesh && !gltf_read_cloth(gltf, err)) || !gltf_read_skins(gltf, err) ||
        (gltf->model->wants_meshes && !gltf_read_meshes(gltf, err)) ||
        !gltf_read_constraints(gltf, err))
        return false;
    model_name_nodes(gltf->model, gltf->json.nodes.count);
    model_choose_root_joint(gltf->model);
    gltf_read_mesh_bounds(gltf);
    list_files(gltf);
    list_references(gltf);
    return true;
}

bool gltf_read(Model *model, const char *path, Bytes contents, Error *err)
{
    return gltf_read_with(model, path, contents, (GltfHooks){0}, err);
}

bool gltf_read_with(Model *model, const char *path, Bytes contents, GltfHooks hooks, Error *err)
{
    Gltf gltf = {.model = model, .bytes_read = contents.size};
    Bytes text;
    if (!gltf_open_container(contents, &text, &gltf.binary_chunk, err))
        return false;
    cJSON *root = json_parse(text, err);
    if (!root)
        return FAIL_IN(err, text.data == contents.data ? "neither GLB nor valid JSON: "
                                                       : "JSON chunk: ");
    gltf.root = root;
    LIST_PUSH(gltf.files, (GltfFile){path, contents});
    bool done = read_document(&gltf, hooks, err) &&
                (!hooks.visit || hooks.visit(&gltf, hooks.context, err));
    free(gltf.files.items);
    arena_free(&gltf.scratch);
    json_free(root);
    return done;
}
