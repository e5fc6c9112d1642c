/* A pack is a GLB file whose animations are compressed into a last chunk of its own, which other
 * readers skip. docs/packs.md gives the layout. */
#pragma once
#include "model/model.h"
#include "pose/pose_error.h"

#define PACK_GENERATOR "animd pack"

typedef struct {
    float error; /* metres */
    float scale; /* metres in a unit of the file */
    bool splines;
    /* What the pack calls the file of its meshes and images, or NULL to keep them inside it. */
    const char *meshes_name;
    void (*progress)(void *context, double part_done, const char *clip);
    void *context;
} PackOptions;

typedef struct {
    size_t size, memory; /* in the pack, and as it is played */
    int frame_count;
    PoseError worst; /* in metres */
} ClipReport;

typedef struct {
    Buffer file, meshes;
    ClipReport *clips; /* one for each animation */
} Pack;

/* Fails, with nothing to release, if a clip cannot be kept within the error. */
bool pack_model(const Model *model, const PackOptions *options, Pack *pack, Error *err);
void pack_free(Pack *pack);

/* Whether a file is a pack, or was one before it was damaged. */
bool pack_is_pack(Bytes contents);

/* As gltf_read, after checking the checksum and the version. */
bool pack_read(Model *model, const char *path, Bytes contents, Error *err);

/* For the writer: adds the chunk of clips to a GLB, and the trailer with its checksum. */
void pack_add_clips(Buffer *file, const Model *model, float spare_error, const Buffer *streams);
