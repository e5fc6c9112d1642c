/* Accessors: typed arrays in buffer views. All are checked, and those in use decoded to floats. */
#include "gltf/gltf.h"

#include <string.h>

enum { BYTE = 5120, UNSIGNED_BYTE, SHORT, UNSIGNED_SHORT, UNSIGNED_INT = 5125, FLOAT };

/* Sparse accessors rightly decode to more than they store. */
enum { FREE_FLOATS = 1 << 21, FLOATS_PER_BYTE = 4 };

/* 0 for a number that is no component type. */
static size_t component_size(size_t type)
{
    if (type == BYTE || type == UNSIGNED_BYTE)
        return 1;
    if (type == SHORT || type == UNSIGNED_SHORT)
        return 2;
    return type == UNSIGNED_INT || type == FLOAT ? 4 : 0;
}

static bool read_component_type(const cJSON *object, GltfElements *elements, Error *err)
{
    size_t type = 0;
    if (!field_size(object, "componentType", REQUIRED, 0, &type, err))
        return false;
    elements->component_type = (int)type;
    return component_size(type) || FAIL(err, "componentType: %zu is not one of glTF's", type);
}

/* Reads where `elements`, whose count is known, are stored, and checks that they fit there. */
static bool locate(const Gltf *gltf, const cJSON *object, Presence presence, size_t element_size,
                   GltfElements *elements, Error *err)
{
    elements->view = -1;
    if (!field_index(object, "bufferView", presence, &gltf->json.views, &elements->view, err) ||
        !field_size(object, "byteOffset", OPTIONAL, 0, &elements->offset, err))
        return false;
    if (elements->view < 0)
        return true;
    const GltfView *view = &gltf->views[elements->view];
    elements->stride = view->stride ? view->stride : element_size;
    if (elements->stride < element_size)
        return FAIL(err,
                    "bufferView: bufferViews[%d].byteStride is %zu, but an element has %zu bytes",
                    elements->view, view->stride, element_size);
    if (elements->offset >= view->size)
        return FAIL(err,
                    "byteOffset: %zu is past the end of bufferViews[%d], whose byteLength is %zu",
                    elements->offset, elements->view, view->size);
    if ((uint64_t)(elements->count - 1) * elements->stride + element_size >
        view->size - elements->offset)
        return FAIL(err,
                    "count: %zu elements %zu bytes apart from byteOffset %zu do not fit in "
                    "bufferViews[%d], whose byteLength is %zu",
                    elements->count, elements->stride, elements->offset, elements->view,
                    view->size);
    return true;
}

static bool read_sparse_indices(const Gltf *gltf, const cJSON *object, GltfElements *indices,
                                Error *err)
{
    if (!read_component_type(object, indices, err))
        return false;
    int type = indices->component_type;
    if (type != UNSIGNED_BYTE && type != UNSIGNED_SHORT && type != UNSIGNED_INT)
        return FAIL(err, "componentType: must be an unsigned integer type, not %d", type);
    return locate(gltf, object, REQUIRED, component_size(type), indices, err);
}

static bool read_sparse(const Gltf *gltf, const cJSON *object, size_t element_size,
                        GltfAccessor *accessor, Error *err)
{
    const cJSON *indices, *values;
    size_t count = 0;
    if (!field_size(object, "count", REQUIRED, 1, &count, err) ||
        !field_object(object, "indices", REQUIRED, &indices, err) ||
        !field_object(object, "values", REQUIRED, &values, err))
        return false;
    if (count > accessor->dense.count)
        return FAIL(err, "count: %zu is more than the accessor's %zu", count,
                    accessor->dense.count);
    accessor->sparse_indices.count = accessor->sparse_values.count = count;
    accessor->sparse_values.component_type = accessor->dense.component_type;
    if (!read_sparse_indices(gltf, indices, &accessor->sparse_indices, err))
        return FAIL_IN(err, "indices.");
    return locate(gltf, values, REQUIRED, element_size, &accessor->sparse_values, err) ||
           FAIL_IN(err, "values.");
}

static bool read_type(const cJSON *object, GltfAccessor *accessor, size_t *element_size, Error *err)
{
    static const char *const types[] = {"SCALAR", "VEC2", "VEC3", "VEC4", "MAT2", "MAT3", "MAT4"};
    static const int rows[] = {1, 2, 3, 4, 2, 3, 4}, columns[] = {1, 1, 1, 1, 2, 3, 4};
    int type = 0;
    if (!read_component_type(object, &accessor->dense, err) ||
        !field_choice(object, "type", REQUIRED, types, COUNT_OF(types), &type, err))
        return false;
    accessor->type = types[type];
    accessor->width = rows[type] * columns[type];
    size_t column_size = rows[type] * component_size(accessor->dense.component_type);
    /* A matrix's columns start at multiples of four bytes. */
    *element_size = columns[type] == 1 ? column_size : (column_size + 3) / 4 * 4 * columns[type];
    return true;
}

static bool read_accessor(Gltf *gltf, const cJSON *object, int index, Error *err)
{
    GltfAccessor *accessor = &gltf->accessors[index];
    const cJSON *sparse;
    size_t element_size;
    if (!read_type(object, accessor, &element_size, err) ||
        !field_flag(object, "normalized", &accessor->normalized, err) ||
        !field_size(object, "count", REQUIRED, 1, &accessor->dense.count, err) ||
        !locate(gltf, object, OPTIONAL, element_size, &accessor->dense, err) ||
        !field_object(object, "sparse", OPTIONAL, &sparse, err))
        return false;
    if (accessor->normalized && component_size(accessor->dense.component_type) == 4)
        return FAIL(err, "normalized: only bytes and shorts can be normalized");
    return !sparse || read_sparse(gltf, sparse, element_size, accessor, err) ||
           FAIL_IN(err, "sparse.");
}

bool gltf_read_accessors(Gltf *gltf, Error *err)
{
    gltf->accessors = ARENA_NEW(&gltf->scratch, GltfAccessor, gltf->json.accessors.count);
    return gltf_read_each(gltf, &gltf->json.accessors, read_accessor, err);
}

static double component_at(const uint8_t *at, int type, bool normalized)
{
    union {
        int8_t i8;
        uint8_t u8;
        int16_t i16;
        uint16_t u16;
        uint32_t u32;
        float f32;
    } stored = {.u32 = 0};
    memcpy(&stored, at, component_size(type));
    switch (type) {
    case BYTE:
        return normalized ? MAX(stored.i8 / 127.0, -1) : stored.i8;
    case UNSIGNED_BYTE:
        return normalized ? stored.u8 / 255.0 : stored.u8;
    case SHORT:
        return normalized ? MAX(stored.i16 / 32767.0, -1) : stored.i16;
    case UNSIGNED_SHORT:
        return normalized ? stored.u16 / 65535.0 : stored.u16;
    case UNSIGNED_INT:
        return stored.u32;
    default:
        return stored.f32;
    }
}

bool gltf_accessor_bounds(const Gltf *gltf, int accessor, Vec3 *min, Vec3 *max)
{
    const cJSON *object = gltf->json.accessors.items[accessor];
    Error ignored;
    if (!json_member(object, "min") || !field_floats(object, "min", 3, min->raw, &ignored) ||
        !json_member(object, "max") || !field_floats(object, "max", 3, max->raw, &ignored))
        return false;
    /* They are given as stored, before normalizing. */
    const GltfAccessor *own = &gltf->accessors[accessor];
    int type = own->dense.component_type;
    int bits = 8 * (int)component_size(type) - (type == BYTE || type == SHORT);
    float one = own->normalized ? ldexpf(1, bits) - 1 : 1;
    *min = glms_vec3_divs(*min, one);
    *max = glms_vec3_divs(*max, one);
    return true;
}

static bool first_element(Gltf *gltf, const GltfElements *elements, const uint8_t **at, Error *err)
{
    if (!gltf_view_data(gltf, elements->view, at, err))
        return FAIL_IN(err, "bufferView: ");
    *at += elements->offset;
    return true;
}

static bool decode_element(const GltfAccessor *accessor, const uint8_t *at, size_t element,
                           float *out, Error *err)
{
    int type = accessor->dense.component_type;
    for (int i = 0; i < accessor->width; i++, at += component_size(type)) {
        double value = component_at(at, type, accessor->normalized);
        if (isnan(value) || fabs(value) > MAX_MODEL_NUMBER)
            return FAIL(err, "bufferView: element %zu holds %g, which is %s", element, value,
                        isfinite(value) ? "too large" : "not finite");
        out[i] = (float)value;
    }
    return true;
}

static bool decode_dense(Gltf *gltf, GltfAccessor *accessor, Error *err)
{
    const uint8_t *at;
    if (!first_element(gltf, &accessor->dense, &at, err))
        return false;
    for (size_t i = 0; i < accessor->dense.count; i++) {
        if (!decode_element(accessor, at + i * accessor->dense.stride, i,
                            accessor->floats + i * accessor->width, err))
            return false;
    }
    return true;
}

/* Puts each value at its element's place in `floats`; or with `elements`, one after another. */
static bool decode_sparse(Gltf *gltf, const GltfAccessor *accessor, float *floats, int *elements,
                          Error *err)
{
    const GltfElements *indices = &accessor->sparse_indices, *values = &accessor->sparse_values;
    const uint8_t *index_at, *value_at;
    if (!first_element(gltf, indices, &index_at, err))
        return FAIL_IN(err, "sparse.indices.");
    if (!first_element(gltf, values, &value_at, err))
        return FAIL_IN(err, "sparse.values.");
    for (size_t i = 0, least = 0; i < indices->count; i++) {
        size_t element =
            (size_t)component_at(index_at + i * indices->stride, indices->component_type, false);
        if (element < least || element >= accessor->dense.count)
            return FAIL(
                err,
                "sparse.indices: must rise and stay below the count of %zu, but number %zu is %zu",
                accessor->dense.count, i, element);
        if (elements)
            elements[i] = (int)element;
        if (!decode_element(accessor, value_at + i * values->stride, element,
                            floats + (elements ? i : element) * accessor->width, err))
            return FAIL_IN(err, "sparse.values.");
        least = element + 1;
    }
    return true;
}

static bool decode(Gltf *gltf, int index, Error *err)
{
    GltfAccessor *accessor = &gltf->accessors[index];
    const uint8_t *first;
    /* The buffer comes first because its size counts toward what may be decoded. */
    if (!gltf_check_extensions(gltf, gltf->json.accessors.items[index], err) ||
        (accessor->dense.view >= 0 && !first_element(gltf, &accessor->dense, &first, err)))
        return false;
    uint64_t count = (uint64_t)accessor->dense.count * accessor->width;
    gltf->floats_decoded += count;
    if (count > INT32_MAX ||
        gltf->floats_decoded >
            FREE_FLOATS + FLOATS_PER_BYTE * (uint64_t)gltf->bytes_read + gltf->bytes_expanded)
        return FAIL(err, "count: %zu makes far more keys than %zu bytes of file can hold",
                    accessor->dense.count, gltf->bytes_read);
    accessor->floats = ARENA_NEW(&gltf->model->arena, float, count);
    return (accessor->dense.view < 0 || decode_dense(gltf, accessor, err)) &&
           (!accessor->sparse_indices.count ||
            decode_sparse(gltf, accessor, accessor->floats, NULL, err));
}

bool gltf_decode_accessor(Gltf *gltf, int accessor, Error *err)
{
    return gltf->accessors[accessor].floats || decode(gltf, accessor, err) ||
           FAIL_IN(err, "accessors[%d].", accessor);
}

static bool decode_offsets(Gltf *gltf, int index, Arena *arena, GltfOffsets *offsets, Error *err)
{
    GltfAccessor copy = gltf->accessors[index];
    bool is_dense = copy.dense.view >= 0;
    size_t count = is_dense ? copy.dense.count : copy.sparse_indices.count;
    int *elements = is_dense ? NULL : ARENA_TAKE(arena, int, count);
    copy.floats = ARENA_TAKE(arena, float, count *copy.width);
    *offsets = (GltfOffsets){elements, copy.floats, (int)count};
    return gltf_check_extensions(gltf, gltf->json.accessors.items[index], err) &&
           (!is_dense || decode_dense(gltf, &copy, err)) &&
           (!copy.sparse_indices.count || decode_sparse(gltf, &copy, copy.floats, elements, err));
}

bool gltf_decode_offsets(Gltf *gltf, const cJSON *target, const char *key, int vertex_count,
                         Arena *arena, GltfOffsets *offsets, Error *err)
{
    int index = -1;
    *offsets = (GltfOffsets){0};
    if (!field_index(target, key, OPTIONAL, &gltf->json.accessors, &index, err))
        return false;
    if (index < 0)
        return true;
    const GltfAccessor *accessor = &gltf->accessors[index];
    if (accessor->width != 3)
        return FAIL(err, "%s: accessors[%d] cannot be of type %s", key, index, accessor->type);
    if (accessor->dense.count != (size_t)vertex_count)
        return FAIL(err, "%s: has %zu values for %d vertices", key, accessor->dense.count,
                    vertex_count);
    return decode_offsets(gltf, index, arena, offsets, err) ||
           FAIL_IN(err, "%s: accessors[%d].", key, index);
}

bool gltf_decode_member(Gltf *gltf, const cJSON *object, const char *key, Presence presence,
                        int width, const GltfAccessor **accessor, Error *err)
{
    int index = -1;
    *accessor = NULL;
    if (!field_index(object, key, presence, &gltf->json.accessors, &index, err))
        return false;
    if (index < 0)
        return true;
    *accessor = &gltf->accessors[index];
    if ((*accessor)->width != width)
        return FAIL(err, "%s: accessors[%d] cannot be of type %s", key, index, (*accessor)->type);
    return gltf_decode_accessor(gltf, index, err) || FAIL_IN(err, "%s: ", key);
}

bool gltf_decode_primitive(Gltf *gltf, const cJSON *primitive, const GltfAccessor **positions,
                           const GltfAccessor **indices, Error *err)
{
    const cJSON *attributes;
    if (!gltf_check_extensions(gltf, primitive, err) ||
        !field_object(primitive, "attributes", REQUIRED, &attributes, err) ||
        !gltf_decode_member(gltf, primitive, "indices", OPTIONAL, 1, indices, err))
        return false;
    return gltf_decode_member(gltf, attributes, "POSITION", REQUIRED, 3, positions, err) ||
           FAIL_IN(err, "attributes.");
}
