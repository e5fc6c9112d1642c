/* Buffer views that meshoptimizer has compressed. Its decoders only assert what they require of
 * sizes, so that is all checked here first. */
#include <meshoptimizer.h>
#include <string.h>

#include "gltf/gltf.h"

enum { ATTRIBUTES, TRIANGLES, INDICES };
enum { NO_FILTER, OCTAHEDRAL, QUATERNION, EXPONENTIAL, COLOR };

/* The first byte of compressed attributes is this plus the codec's version. */
enum { ATTRIBUTES_HEADER = 0xa0, MAX_CODEC_VERSION = MESHOPTIMIZER_VERSION >= 230 };

/* The codec spends at least two bits on sixteen bytes, and from version 1 on 256. */
enum { BEST_RATIO = MESHOPTIMIZER_VERSION >= 230 ? 1024 : 64, MAX_ELEMENT_LENGTH = 256 };

static void (*const FILTER_DECODERS[COLOR + 1])(void *, size_t, size_t) = {
    NULL,
    meshopt_decodeFilterOct,
    meshopt_decodeFilterQuat,
    meshopt_decodeFilterExp,
#if MESHOPTIMIZER_VERSION >= 250
    meshopt_decodeFilterColor,
#endif
};

typedef struct {
    GltfView stored;
    size_t count, stride;
    int mode, filter;
} Compression;

static const char *const MODES[] = {"ATTRIBUTES", "TRIANGLES", "INDICES"};
static const char *const FILTERS[] = {"NONE", "OCTAHEDRAL", "QUATERNION", "EXPONENTIAL", "COLOR"};

const cJSON *gltf_meshopt_extension(const cJSON *view)
{
    const cJSON *extensions = json_member(view, "extensions");
    const cJSON *ext = json_member(extensions, "EXT_meshopt_compression");
    return ext ? ext : json_member(extensions, "KHR_meshopt_compression");
}

static bool check_stride(const Compression *view, Error *err)
{
    size_t stride = view->stride;
    if (view->mode != ATTRIBUTES && view->filter != NO_FILTER)
        return FAIL(err, "filter: %s cannot have one", MODES[view->mode]);
    if (view->mode == TRIANGLES && view->count % 3)
        return FAIL(err, "count: %zu is not a whole number of triangles", view->count);
    bool fits = view->mode != ATTRIBUTES                              ? stride == 2 || stride == 4
                : view->filter == OCTAHEDRAL || view->filter == COLOR ? stride == 4 || stride == 8
                : view->filter == QUATERNION                          ? stride == 8
                                             : stride % 4 == 0 && stride <= MAX_ELEMENT_LENGTH;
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
    return (uint64_t)view->count * view->stride == size ||
           FAIL(err, "count: %zu elements of %zu bytes do not make the view's byteLength of %zu",
                view->count, view->stride, size);
}

static bool is_too_new(const Compression *view, const uint8_t *stored)
{
    bool has_header =
        view->mode == ATTRIBUTES && view->stored.size && (*stored & 0xf0) == ATTRIBUTES_HEADER;
    return (has_header && (*stored & 0x0f) > MAX_CODEC_VERSION) ||
           (view->filter != NO_FILTER && !FILTER_DECODERS[view->filter]);
}

/* A view's own buffer holds the same data uncompressed, unless it is a placeholder. */
static bool read_fallback(Gltf *gltf, GltfView *view, Error *err)
{
    return gltf_span_data(gltf, view, &view->expanded, err) ||
           FAIL(err, "buffer: its compression is newer than this system's meshoptimizer; pack the "
                     "model with gltfpack -cc, and not with -cz or -ce khr");
}

static bool decode(const Compression *view, const uint8_t *stored, void *out)
{
    int (*const decoders[])(void *, size_t, size_t, const unsigned char *, size_t) = {
        meshopt_decodeVertexBuffer, meshopt_decodeIndexBuffer, meshopt_decodeIndexSequence};
    if (decoders[view->mode](out, view->count, view->stride, stored, view->stored.size) != 0)
        return false;
    if (view->filter != NO_FILTER)
        FILTER_DECODERS[view->filter](out, view->count, view->stride);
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
    if (is_too_new(&compression, stored))
        return read_fallback(gltf, view, err);
    if (view->size > (uint64_t)BEST_RATIO * compression.stored.size)
        return FAIL(err, "count: %zu is more than %zu compressed bytes can hold", compression.count,
                    compression.stored.size);
    gltf->bytes_expanded += view->size;
    if (gltf->bytes_expanded > (uint64_t)BEST_RATIO * gltf->bytes_read)
        return FAIL(err, "count: the views expand to far more than %zu bytes of file can hold",
                    gltf->bytes_read);
    uint8_t *out = arena_take(&gltf->scratch, view->size);
    if (!decode(&compression, stored, out))
        return FAIL(err, "buffer: the compressed data is damaged");
    view->expanded = out;
    return true;
}

bool gltf_expand_view(Gltf *gltf, int view, Error *err)
{
    const cJSON *extension = gltf_meshopt_extension(gltf->json.views.items[view]);
    return expand(gltf, extension, &gltf->views[view], err) ||
           FAIL_IN(err, "bufferViews[%d].extensions.%s.", view, extension->string);
}
