/* A character's clips played offline into a texture of skinning matrices, as docs/crowds.md has it.
 */
#pragma once
#include "character/definition.h"
#include "model/model.h"

typedef struct {
    float error; /* metres that a vertex may be off by between two frames */
    float rate;  /* frames a second instead, whatever the error; or 0 */
    size_t max_bytes;
    const char *image_name;                                              /* for the manifest */
    void (*progress)(void *context, double part_done, const char *clip); /* may be NULL */
    void *context;
} TextureOptions;

typedef struct {
    Buffer image;    /* an OpenEXR file */
    Buffer manifest; /* a JSON object */
    int width, height, frame_count;
    float error;
} PaletteTexture;

/* `model` is the character's, with its meshes. On failure there is nothing to release. */
bool palette_texture_bake(const Character *character, const Model *model,
                          const TextureOptions *options, PaletteTexture *texture, Error *err);
void palette_texture_free(PaletteTexture *texture);
