/* Buffers and buffer views. A buffer is loaded when first read, so one that holds only meshes or
 * images may be absent. */
#include "gltf/gltf.h"

#include "base/path.h"
#include "gltf/uri.h"

enum { MAX_STRIDE_LENGTH = 252 };

static bool fill_buffer(GltfBuffer *buffer, Bytes data, Error *err)
{
    if (data.size < buffer->size)
        return FAIL(err, "byteLength: is %zu, but the data has only %zu bytes", buffer->size,
                    data.size);
    buffer->data = data.data;
    return true;
}

static bool read_buffer(Gltf *gltf, const cJSON *object, int index, Error *err)
{
    GltfBuffer *buffer = &gltf->buffers[index];
    const char *uri = NULL;
    if (!field_size(object, "byteLength", REQUIRED, 0, &buffer->size, err) ||
        !field_text(object, "uri", OPTIONAL, &uri, err))
        return false;
    bool is_chunk = index == 0 && !uri && gltf->binary_chunk.data;
    return !is_chunk || fill_buffer(buffer, gltf->binary_chunk, err);
}

bool gltf_read_span(const Gltf *gltf, const cJSON *object, GltfView *view, Error *err)
{
    if (!field_index(object, "buffer", REQUIRED, &gltf->json.buffers, &view->buffer, err) ||
        !field_size(object, "byteOffset", OPTIONAL, 0, &view->offset, err) ||
        !field_size(object, "byteLength", REQUIRED, 0, &view->size, err))
        return false;
    size_t room = gltf->buffers[view->buffer].size;
    if (view->offset > room)
        return FAIL(err, "byteOffset: %zu is past the end of buffers[%d], whose byteLength is %zu",
                    view->offset, view->buffer, room);
    if (view->size > room - view->offset)
        return FAIL(err,
                    "byteLength: %zu bytes from byteOffset %zu do not fit in buffers[%d], whose "
                    "byteLength is %zu",
                    view->size, view->offset, view->buffer, room);
    return true;
}

static bool read_view(Gltf *gltf, const cJSON *object, int index, Error *err)
{
    GltfView *view = &gltf->views[index];
    if (!gltf_read_span(gltf, object, view, err) ||
        !field_size(object, "byteStride", OPTIONAL, 0, &view->stride, err))
        return false;
    if (view->stride > MAX_STRIDE_LENGTH)
        return FAIL(err, "byteStride: must be at most %d, not %zu", MAX_STRIDE_LENGTH,
                    view->stride);
    return true;
}

bool gltf_read_buffers(Gltf *gltf, Error *err)
{
    gltf->buffers = ARENA_NEW(&gltf->scratch, GltfBuffer, gltf->json.buffers.count);
    gltf->views = ARENA_NEW(&gltf->scratch, GltfView, gltf->json.views.count);
    return gltf_read_each(gltf, &gltf->json.buffers, read_buffer, err) &&
           gltf_read_each(gltf, &gltf->json.views, read_view, err);
}

static bool read_file_once(Gltf *gltf, const char *path, Bytes *data, Error *err)
{
    FileAccess files = gltf->model->access;
    for (int i = 0; i < gltf->files.count; i++) {
        if (files_are_same(files, gltf->files.items[i].path, path)) {
            *data = gltf->files.items[i].contents;
            return true;
        }
    }
    if (!files_read(files, &gltf->scratch, path, data, err)) {
        if (!files_exist(files, path) && files_allow(files, path, &(Error){0}))
            error_append(err, "; keep it beside the model, or export one .glb file");
        return false;
    }
    LIST_PUSH(gltf->files, (GltfFile){path, *data});
    gltf->bytes_read += data->size;
    return true;
}

static bool resolve_uri(Gltf *gltf, const char *uri, Bytes *data, Error *err)
{
    Arena *scratch = &gltf->scratch;
    if (uri_is_data(uri))
        return uri_decode_data(scratch, uri, data, err);
    const char *folder = path_folder(scratch, gltf->files.items[0].path), *name;
    return uri_decode_path(scratch, uri, &name, err) &&
           read_file_once(gltf, path_join(scratch, folder, name), data, err);
}

static bool load_buffer(Gltf *gltf, int index, Error *err)
{
    const cJSON *object = gltf->json.buffers.items[index];
    const char *uri = "";
    Bytes data;
    if (!gltf_check_extensions(gltf, object, err) ||
        !field_text(object, "uri", REQUIRED, &uri, err))
        return false;
    if (!resolve_uri(gltf, uri, &data, err))
        return FAIL_IN(err, "uri: ");
    return fill_buffer(&gltf->buffers[index], data, err);
}

bool gltf_span_data(Gltf *gltf, const GltfView *span, const uint8_t **data, Error *err)
{
    if (!gltf->buffers[span->buffer].data && !load_buffer(gltf, span->buffer, err))
        return FAIL_IN(err, "buffers[%d].", span->buffer);
    *data = gltf->buffers[span->buffer].data + span->offset;
    return true;
}

bool gltf_view_data(Gltf *gltf, int view, const uint8_t **data, Error *err)
{
    const cJSON *object = gltf->json.views.items[view];
    if (gltf_meshopt_extension(object)) {
        if (!gltf->views[view].expanded && !gltf_expand_view(gltf, view, err))
            return false;
        *data = gltf->views[view].expanded;
        return true;
    }
    if (!gltf_check_extensions(gltf, object, err))
        return FAIL_IN(err, "bufferViews[%d].", view);
    return gltf_span_data(gltf, &gltf->views[view], data, err);
}
