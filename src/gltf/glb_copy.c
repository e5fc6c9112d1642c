#include "gltf/glb_copy.h"

#include <string.h>

#include "base/json_write.h"
#include "base/path.h"
#include "base/text.h"
#include "base/version.h"
#include "gltf/glb_write.h"
#include "gltf/gltf.h"
#include "gltf/uri.h"

typedef struct {
    Gltf *gltf;
    const Model *model;
    const GlbChanges *changes;
    Buffer *out;
    cJSON *document, *accessors, *views;
    int *new_accessors, *new_views; /* for each of the original's, 1 + its index here, or 0 */
    int accessor_count, view_count;
    Buffer inside;
    Buffer *data; /* where views are being put: `inside`, or the file of meshes */
} Scene;

static cJSON *member(cJSON *object, const char *key)
{
    return cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, key) : NULL;
}

static int add_view(Scene *scene, Bytes bytes, const cJSON *original)
{
    static const char *const kept[] = {"byteStride", "target"};
    while (scene->data->size % 4)
        buffer_add_byte(scene->data, 0);
    cJSON *view = cJSON_CreateObject();
    cJSON_AddNumberToObject(view, "buffer", scene->data != &scene->inside && scene->inside.size);
    cJSON_AddNumberToObject(view, "byteOffset", (double)scene->data->size);
    cJSON_AddNumberToObject(view, "byteLength", (double)bytes.size);
    for (int i = 0; i < COUNT_OF(kept); i++)
        cJSON_AddItemToObject(view, kept[i], cJSON_Duplicate(json_member(original, kept[i]), true));
    cJSON_AddItemToArray(scene->views, view);
    buffer_add(scene->data, bytes.data, bytes.size);
    return scene->view_count++;
}

static bool keep_view(Scene *scene, cJSON *reference, Error *err)
{
    Gltf *gltf = scene->gltf;
    int view;
    const uint8_t *data;
    if (!value_index(reference, &gltf->json.views, &view, err))
        return FAIL_IN(err, "a bufferView: ");
    if (!scene->new_views[view]) {
        if (!gltf_view_data(gltf, view, &data, err))
            return false;
        scene->new_views[view] = 1 + add_view(scene, (Bytes){data, gltf->views[view].size},
                                              gltf->json.views.items[view]);
    }
    cJSON_SetNumberValue(reference, scene->new_views[view] - 1);
    return true;
}

/* The core and every extension call their reference to a view by the same name. */
static bool keep_views_under(Scene *scene, cJSON *parent, Error *err)
{
    cJSON *child;
    cJSON_ArrayForEach (child, parent) {
        const char *key = child->string ? child->string : "";
        bool kept = strcmp(key, "bufferView") == 0 && cJSON_IsNumber(child)
                        ? keep_view(scene, child, err)
                        : strcmp(key, "extras") == 0 || keep_views_under(scene, child, err);
        if (!kept)
            return false;
    }
    return true;
}

static bool keep_accessor(Scene *scene, cJSON *reference, Error *err)
{
    const ObjectList *list = &scene->gltf->json.accessors;
    int index;
    if (!reference)
        return true;
    if (!value_index(reference, list, &index, err))
        return FAIL_IN(err, "%.100s: ", reference->string ? reference->string : "an accessor");
    if (!scene->new_accessors[index]) {
        cJSON *copy = cJSON_Duplicate(list->items[index], true);
        cJSON_AddItemToArray(scene->accessors, copy);
        scene->new_accessors[index] = ++scene->accessor_count;
        if (!keep_views_under(scene, copy, err))
            return false;
    }
    cJSON_SetNumberValue(reference, scene->new_accessors[index] - 1);
    return true;
}

/* Follows a path of member names, in which "*" is every child, to references to accessors. */
static bool keep_accessors_at(Scene *scene, cJSON *at, const char *const *path, Error *err)
{
    if (!*path)
        return keep_accessor(scene, at, err);
    if (strcmp(*path, "*") != 0)
        return keep_accessors_at(scene, member(at, *path), path + 1, err);
    cJSON *child;
    cJSON_ArrayForEach (child, at) {
        if (!keep_accessors_at(scene, child, path + 1, err))
            return false;
    }
    return true;
}

static const char *image_type(Bytes bytes)
{
    static const char *const types[][2] = {{"\x89PNG", "image/png"},
                                           {"\xff\xd8\xff", "image/jpeg"},
                                           {"RIFF", "image/webp"},
                                           {"\xabKTX 20", "image/ktx2"}};
    for (int i = 0; i < COUNT_OF(types); i++) {
        if (bytes_start_with(bytes, types[i][0]))
            return types[i][1];
    }
    return NULL;
}

/* The copy may be written to another folder. An image that cannot be read keeps its URI. */
static void embed_image(Scene *scene, cJSON *image)
{
    Arena *scratch = &scene->gltf->scratch;
    const char *uri = cJSON_GetStringValue(member(image, "uri")), *name;
    const char *folder = path_folder(scratch, scene->gltf->files.items[0].path);
    Bytes bytes;
    Error ignored;
    bool read = uri && (uri_is_data(uri)
                            ? uri_decode_data(scratch, uri, &bytes, &ignored)
                            : uri_decode_path(scratch, uri, &name, &ignored) &&
                                  files_read(scene->model->access, scratch,
                                             path_join(scratch, folder, name), &bytes, &ignored));
    if (!read || !image_type(bytes))
        return;
    cJSON_DeleteItemFromObjectCaseSensitive(image, "uri");
    cJSON_DeleteItemFromObjectCaseSensitive(image, "mimeType");
    cJSON_AddStringToObject(image, "mimeType", image_type(bytes));
    cJSON_AddNumberToObject(image, "bufferView", add_view(scene, bytes, NULL));
}

/* The daemon needs the skins, so they stay inside. */
static bool keep_data(Scene *scene, Error *err)
{
    static const char *const skins[] = {"skins", "*", "inverseBindMatrices", NULL};
    static const char *const drawn[][8] = {
        {"meshes", "*", "primitives", "*", "attributes", "*"},
        {"meshes", "*", "primitives", "*", "indices"},
        {"meshes", "*", "primitives", "*", "targets", "*", "*"},
        {"nodes", "*", "extensions", "EXT_mesh_gpu_instancing", "attributes", "*"}};
    scene->data = &scene->inside;
    if (!keep_accessors_at(scene, scene->document, skins, err))
        return false;
    if (scene->changes->meshes_name)
        scene->data = scene->changes->meshes;
    for (int i = 0; i < COUNT_OF(drawn); i++) {
        if (!keep_accessors_at(scene, scene->document, drawn[i], err))
            return false;
    }
    if (!keep_views_under(scene, scene->document, err))
        return false;
    cJSON *image, *images = member(scene->document, "images");
    cJSON_ArrayForEach (image, images)
        embed_image(scene, image);
    return true;
}

static bool is_among(const char *name, const char *const *names)
{
    while (*names && (!name || strcmp(name, *names) != 0))
        names++;
    return *names != NULL;
}

static cJSON *copy_without(const cJSON *original, const char *const *dropped)
{
    bool is_list = cJSON_IsArray(original);
    cJSON *copy = is_list ? cJSON_CreateArray() : cJSON_CreateObject();
    const cJSON *child;
    cJSON_ArrayForEach (child, original) {
        if (!is_among(is_list ? child->valuestring : child->string, dropped))
            cJSON_AddItemToArray(copy, cJSON_Duplicate(child, true));
    }
    return copy;
}

/* Most numbers are floats that were printed as doubles, at twice the length. */
static void write_value(Buffer *out, const char *key, const cJSON *value)
{
    double number = value->valuedouble;
    if (cJSON_IsObject(value) || cJSON_IsArray(value)) {
        bool is_object = cJSON_IsObject(value);
        (is_object ? json_open_object : json_open_array)(out, key);
        for (const cJSON *child = value->child; child; child = child->next)
            write_value(out, is_object ? child->string : NULL, child);
        (is_object ? json_close_object : json_close_array)(out);
    } else if (cJSON_IsBool(value)) {
        json_bool(out, key, cJSON_IsTrue(value));
    } else if (!cJSON_IsNumber(value)) {
        json_text(out, key, value->valuestring);
    } else if (fabs(number) < 1e6 && (float)number == number) {
        json_float(out, key, (float)number);
    } else {
        json_double(out, key, number);
    }
}

/* glTF forbids an empty list. */
static void write_and_delete(Buffer *out, const char *key, cJSON *list)
{
    if (list->child)
        write_value(out, key, list);
    cJSON_Delete(list);
}

static void write_buffers(Buffer *out, const Scene *scene)
{
    const Buffer *buffers[] = {&scene->inside, scene->changes->meshes};
    cJSON *list = cJSON_CreateArray();
    for (int i = 0; i < COUNT_OF(buffers); i++) {
        if (!buffers[i] || !buffers[i]->size)
            continue;
        cJSON *buffer = cJSON_CreateObject();
        cJSON_AddNumberToObject(buffer, "byteLength", (double)buffers[i]->size);
        if (buffers[i] != &scene->inside)
            cJSON_AddStringToObject(
                buffer, "uri",
                text_percent_encode(&scene->gltf->scratch, scene->changes->meshes_name));
        cJSON_AddItemToArray(list, buffer);
    }
    write_and_delete(out, "buffers", list);
}

/* Each list has the items that were kept, and then those of the new animations. */
static void write_joined(Buffer *out, const char *key, cJSON *kept, Buffer *added)
{
    Buffer items = {0};
    for (const cJSON *item = kept->child; item; item = item->next)
        write_value(&items, NULL, item);
    if (added->size)
        json_verbatim(&items, NULL, buffer_bytes(added));
    glb_write_list(out, key, &items);
    buffer_free(&items);
    buffer_free(added);
    cJSON_Delete(kept);
}

static void write_animations_and_data(Buffer *out, Scene *scene)
{
    GlbBuilder glb = {*out, .binary = scene->inside, .accessor_count = scene->accessor_count,
                      .view_count = scene->view_count};
    while (scene->changes->animation_count && glb.binary.size % 4)
        buffer_add_byte(&glb.binary, 0);
    glb_write_animations(&glb, scene->model, scene->changes->animations,
                         scene->changes->animation_count);
    *out = glb.json;
    scene->inside = glb.binary;
    write_joined(out, "accessors", scene->accessors, &glb.accessors);
    write_joined(out, "bufferViews", scene->views, &glb.views);
    write_buffers(out, scene);
}

static void write_document(Buffer *out, Scene *scene)
{
    static const char *const undone[] = {"EXT_meshopt_compression", "KHR_meshopt_compression",
                                         "KHR_animation_pointer", NULL};
    static const char *const lists[] = {"extensionsUsed", "extensionsRequired"};
    const cJSON *root = scene->gltf->root, *child, *asset = json_member(root, "asset");
    json_open_object(out, NULL);
    json_open_object(out, "asset");
    json_text(out, "generator",
              scene->changes->generator ? scene->changes->generator : "animd " ANIMD_VERSION);
    cJSON_ArrayForEach (child, asset) {
        if (strcmp(child->string, "generator") != 0)
            write_value(out, child->string, child);
    }
    json_close_object(out);
    cJSON_ArrayForEach (child, scene->document)
        write_value(out, child->string, child);
    for (int i = 0; i < COUNT_OF(lists); i++)
        write_and_delete(out, lists[i], copy_without(json_member(root, lists[i]), undone));
    write_animations_and_data(out, scene);
    json_close_object(out);
}

static bool copy_scene(Gltf *gltf, void *context, Error *err)
{
    static const char *const rewritten[] = {
        "asset",   "animations",     "accessors",          "bufferViews",
        "buffers", "extensionsUsed", "extensionsRequired", NULL};
    Scene *scene = context;
    scene->gltf = gltf;
    scene->document = copy_without(gltf->root, rewritten);
    scene->accessors = cJSON_CreateArray();
    scene->views = cJSON_CreateArray();
    scene->new_accessors = ARENA_NEW(&gltf->scratch, int, gltf->json.accessors.count);
    scene->new_views = ARENA_NEW(&gltf->scratch, int, gltf->json.views.count);
    bool done = keep_data(scene, err);
    Buffer json = {0};
    write_document(&json, scene);
    glb_write_container(scene->out, buffer_bytes(&json), buffer_bytes(&scene->inside));
    buffer_free(&json);
    buffer_free(&scene->inside);
    cJSON_Delete(scene->document);
    return done;
}

bool glb_copy(Buffer *out, const Model *model, const GlbChanges *changes, Error *err)
{
    Scene scene = {.model = model, .changes = changes, .out = out};
    Model *copy = memory_new(sizeof *copy);
    copy->access = model->access;
    const char *path = model->files[0];
    Bytes contents = model->as_glb;
    bool done = (contents.size || files_read(model->access, &copy->arena, path, &contents, err)) &&
                (gltf_read_with(copy, path, contents,
                                (GltfHooks){.visit = copy_scene, .context = &scene}, err) ||
                 FAIL_IN(err, "%.300s: ", path));
    model_free(copy);
    return done;
}
