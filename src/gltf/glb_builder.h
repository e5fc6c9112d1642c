/* Assembles a binary glTF file: the caller writes its JSON, and is handed accessors for its data.
 */
#pragma once
#include "base/buffer.h"

typedef enum { GLB_U16 = 5123, GLB_U32 = 5125, GLB_FLOAT = 5126 } GlbComponent;

/* What glTF wants to know of an accessor's use. */
typedef enum { GLB_PLAIN, GLB_TIMES, GLB_INDICES, GLB_ATTRIBUTE, GLB_POSITIONS } GlbUse;

typedef struct {
    Buffer json; /* the top object, left open */
    Buffer accessors, views, binary;
    int accessor_count, view_count;
} GlbBuilder;

GlbBuilder glb_begin(void);

/* Both return the new object's index. `count` is of elements, at least 1, each with `width`
 * components: 1 to 4, or 16. */
int glb_add_accessor(GlbBuilder *glb, GlbUse use, GlbComponent component, int width, size_t count,
                     const void *data);
int glb_add_view(GlbBuilder *glb, Bytes data);

/* An accessor of `count` morph offsets: zero, but for `moved` of them at rising `indices`. */
int glb_add_sparse_offsets(GlbBuilder *glb, size_t count, const uint32_t *indices,
                           const float *offsets, size_t moved);

/* Writes an array of items that are already JSON, unless there are none, which glTF forbids. */
void glb_write_list(Buffer *out, const char *key, const Buffer *items);

/* Adds the file to `out`, and releases the builder. */
void glb_finish(GlbBuilder *glb, Buffer *out);

/* Adds to `out` the container around a JSON text and its binary chunk, which may be empty. */
void glb_write_container(Buffer *out, Bytes json, Bytes binary);
