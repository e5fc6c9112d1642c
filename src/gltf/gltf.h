/* The reader of glTF 2.0 and GLB files, and what its parts share. Errors are built as
 * gltf/gltf_fields.h describes. */
#pragma once
#include "base/memory.h"
#include "gltf/gltf_fields.h"
#include "model/model.h"

/* Fills in an empty model from `contents`, the bytes of the file at `path`. Other files are read
 * through the model's `access`. */
bool gltf_read(Model *model, const char *path, Bytes contents, Error *err);

typedef struct {
    size_t size;
    const uint8_t *data; /* NULL until it is first needed */
} GltfBuffer;

typedef struct {
    int buffer;
    size_t offset, size, stride;
    const uint8_t *expanded; /* of a compressed view, once it is needed */
} GltfView;

/* Where an accessor's values, or its sparse indices or values, are stored. */
typedef struct {
    int view; /* -1 for zeroes */
    size_t offset, stride, count;
    int component_type;
} GltfElements;

typedef struct {
    GltfElements dense, sparse_indices, sparse_values;
    int width; /* components in an element */
    const char *type;
    bool normalized;
    float *floats; /* NULL until it is first needed */
} GltfAccessor;

typedef struct {
    const char *path;
    Bytes contents;
} GltfFile;

typedef struct {
    Model *model;
    Arena scratch;
    const cJSON *root;
    Bytes binary_chunk;
    struct {
        ObjectList buffers, views, accessors, nodes, meshes, skins, scenes, animations;
    } json;
    Names required_extensions;
    GltfBuffer *buffers;
    GltfView *views;
    GltfAccessor *accessors;
    ModelNode *nodes;
    LIST(GltfFile) files; /* the model's own first */
    /* Objects can share data or stand for zeroes, so a small file could ask for any amount of
     * memory and time. So the last three are bounded in proportion to the first. */
    size_t bytes_read;
    uint64_t bytes_expanded, floats_decoded, floats_used;
} Gltf;

/* Either function may be NULL. */
typedef struct {
    bool (*read_animations)(Gltf *gltf, void *context, Error *err); /* in place of the document's */
    bool (*visit)(Gltf *gltf, void *context, Error *err); /* at the end, before it is released */
    void *context;
} GltfHooks;

bool gltf_read_with(Model *model, const char *path, Bytes contents, GltfHooks hooks, Error *err);

/* Reads each object of `list` in turn, and puts its place in front of an error. */
typedef bool GltfObjectReader(Gltf *gltf, const cJSON *object, int index, Error *err);
bool gltf_read_each(Gltf *gltf, const ObjectList *list, GltfObjectReader *read, Error *err);

/* Fails if `object` has an extension that the file requires, and so cannot be understood. */
bool gltf_check_extensions(const Gltf *gltf, const cJSON *object, Error *err);

/* Finds the JSON text and the binary chunk, if any, of a file in either form. */
bool gltf_open_container(Bytes contents, Bytes *json, Bytes *binary_chunk, Error *err);

/* The steps of gltf_read, in order. The first two check sizes and offsets, but load no data. */
bool gltf_read_buffers(Gltf *gltf, Error *err);
bool gltf_read_accessors(Gltf *gltf, Error *err);
bool gltf_read_nodes(Gltf *gltf, Error *err);
bool gltf_read_morphs(Gltf *gltf, Error *err);
bool gltf_read_animations(Gltf *gltf, Error *err);
bool gltf_read_cloth(Gltf *gltf, Error *err);
bool gltf_read_lines(Gltf *gltf, Error *err);
bool gltf_read_skins(Gltf *gltf, Error *err);
bool gltf_read_meshes(Gltf *gltf, Error *err);
bool gltf_read_vrm(Gltf *gltf, Error *err);
bool gltf_read_constraints(Gltf *gltf, Error *err);
void gltf_read_mesh_bounds(Gltf *gltf);

/* Decodes the accessor that a member names, which must have `width` components. NULL if absent. */
bool gltf_decode_member(Gltf *gltf, const cJSON *object, const char *key, Presence presence,
                        int width, const GltfAccessor **accessor, Error *err);

/* The same for a primitive's positions, and for its indices, which it may lack. */
bool gltf_decode_primitive(Gltf *gltf, const cJSON *primitive, const GltfAccessor **positions,
                           const GltfAccessor **indices, Error *err);

/* An attribute of a morph target, without the zeroes that a sparse accessor stands for. */
typedef struct {
    const int *vertices; /* rising; NULL if there is a value for every one */
    const float *values; /* three for each */
    int count;
} GltfOffsets;

/* The result lives in `arena`, and is empty if `target` has no such member. */
bool gltf_decode_offsets(Gltf *gltf, const cJSON *target, const char *key, int vertex_count,
                         Arena *arena, GltfOffsets *offsets, Error *err);

/* The `min` and `max` that the file gives for an accessor of positions. False if it gives none. */
bool gltf_accessor_bounds(const Gltf *gltf, int accessor, Vec3 *min, Vec3 *max);

/* The first byte of a buffer view, whose buffer is loaded if need be. */
bool gltf_view_data(Gltf *gltf, int view, const uint8_t **data, Error *err);

/* Reads and checks a run of a buffer, as a view or its compression gives it; and loads that run. */
bool gltf_read_span(const Gltf *gltf, const cJSON *object, GltfView *span, Error *err);
bool gltf_span_data(Gltf *gltf, const GltfView *span, const uint8_t **data, Error *err);

/* A view's EXT_ or KHR_meshopt_compression, or NULL; and what sets `expanded` from it. */
const cJSON *gltf_meshopt_extension(const cJSON *view);
bool gltf_expand_view(Gltf *gltf, int view, Error *err);

/* Sets the `floats` of an accessor of scalars or vectors. They are finite, and the model's own. */
bool gltf_decode_accessor(Gltf *gltf, int accessor, Error *err);
