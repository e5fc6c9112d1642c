/* Buffer views that meshoptimizer has compressed. Its decoders only assert what they require of
 * sizes, so that is all checked here first. */
#include <meshoptimizer.h>
#include <string.h>

#include "asset/gltf.h"

enum { ATTRIBUTES, TRIANGLES, INDICES };
enum { NO_FILTER, OCTAHEDRAL, QUATERNION, EXPONENTIAL };

/* The codec spends at least two bits on sixteen bytes. */
enum { BEST_RATIO = 64, LONGEST_ELEMENT = 256 };

typedef struct {
    GltfView stored;
    size_t count, stride;
    int mode, filter;
} Compression;

static const char *const MODES[] = {"ATTRIBUTES", "TRIANGLES", "INDICES"};
static const char *const FILTERS[] = {"NONE", "OCTAHEDRAL", "QUATERNION", "EXPONENTIAL"};

const cJSON *gltf_meshopt_extension(const cJSON *view)
{
    return json_member(json_member(view, "extensions"), "EXT_meshopt_compression");
}

static bool check_stride(const Compression *view, Error *err)
{
    size_t stride = view->stride;
    if (view->mode != ATTRIBUTES && view->filter != NO_FILTER)
        return FAIL(err, "filter: %s cannot have one", MODES[view->mode]);
    if (view->mode == TRIANGLES && view->count % 3)
        return FAIL(err, "count: %zu is not a whole number of triangles", view->count);
    bool fits = view->mode != ATTRIBUTES     ? stride == 2 || stride == 4
                : view->filter == OCTAHEDRAL ? stride == 4 || stride == 8
                : view->filter == QUATERNION ? stride == 8
                                             : stride % 4 == 0 && stride <= LONGEST_ELEMENT;
    return fits || FAIL(err, "byteStride: %zu does not suit %s", stride,
                        view->filter ? FILTERS[view->filter] : MODES[view->mode]);
}

static bool read_compression(const Gltf *gltf, const cJSON *object, size_t size, Compression *view,
                             Error *err)
{
    if (!gltf_read_span(gltf, object, &view->stored, err) ||
        !field_size(object, "count", REQUIRED, 1, &view->count, err) ||
        !field_size(object, "byteStride", REQUIRED, 1, &view->stride, err) ||
        !field_choice(object, "mode", REQUIRED, MODES, COUNT_OF(MODES), &view->mode, err) ||
        !field_choice(object, "filter", OPTIONAL, FILTERS, COUNT_OF(FILTERS), &view->filter, err) ||
        !check_stride(view, err))
        return false;
    if (view->count * view->stride != size)
        return FAIL(err,
                    "count: %zu elements of %zu bytes do not make the view's byteLength of %zu",
                    view->count, view->stride, size);
    return size <= BEST_RATIO * view->stored.size ||
           FAIL(err, "count: %zu is more than %zu compressed bytes can hold", view->count,
                view->stored.size);
}

static bool decode(const Compression *view, const uint8_t *stored, void *out)
{
    int (*const decoders[])(void *, size_t, size_t, const unsigned char *, size_t) = {
        meshopt_decodeVertexBuffer, meshopt_decodeIndexBuffer, meshopt_decodeIndexSequence};
    void (*const filters[])(void *, size_t, size_t) = {
        NULL, meshopt_decodeFilterOct, meshopt_decodeFilterQuat, meshopt_decodeFilterExp};
    if (decoders[view->mode](out, view->count, view->stride, stored, view->stored.size) != 0)
        return false;
    if (view->filter != NO_FILTER)
        filters[view->filter](out, view->count, view->stride);
    return true;
}

static bool expand(Gltf *gltf, const cJSON *extension, GltfView *view, Error *err)
{
    Compression compression = {0};
    const uint8_t *stored;
    if (!read_compression(gltf, extension, view->size, &compression, err))
        return false;
    if (!gltf_span_data(gltf, &compression.stored, &stored, err))
        return FAIL_IN(err, "buffer: ");
    gltf->bytes_expanded += view->size;
    if (gltf->bytes_expanded > BEST_RATIO * gltf->bytes_read)
        return FAIL(err, "count: the views expand to far more than %zu bytes of file can hold",
                    gltf->bytes_read);
    uint8_t *out = arena_take(&gltf->scratch, view->size);
    if (!decode(&compression, stored, out))
        return FAIL(err, "buffer: the compressed data is damaged, or of a later version");
    view->expanded = out;
    return true;
}

bool gltf_expand_view(Gltf *gltf, int view, Error *err)
{
    const cJSON *extension = gltf_meshopt_extension(gltf->json.views.items[view]);
    return expand(gltf, extension, &gltf->views[view], err) ||
           FAIL_IN(err, "bufferViews[%d].extensions.EXT_meshopt_compression.", view);
}
