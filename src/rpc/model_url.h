/* Where loaded models are found over HTTP: /models/WORLD/CHARACTER/FILE or
 * /models/WORLD/~level/LEVEL/FILE, with the files that a model refers to beside it, as on disk. */
#pragma once
#include "character/definition.h"

/* With tokens, this and the key of stream/access.h come first. */
#define MODEL_KEY_PREFIX "/key/"

typedef struct {
    const char *owner; /* the name of the character or the level */
    bool is_level;
    const char *path;
    const Names *references;
    Bytes glb;
} ServedModel;

ServedModel character_model(const Character *character);

/* Levels that have one model serve it under the name of the first. */
ServedModel level_model(const Levels *levels, int level);

/* Percent-encoded, in `arena`. `key` may be empty. */
const char *model_url(Arena *arena, const char *key, const char *world, const ServedModel *model);

/* The decoded URL path of the model, or of the file that it calls `reference`, in `arena`. NULL if
 * that file is not served: its path is absolute, or it lies outside the model's folder and is no
 * buffer or image. */
const char *model_route(Arena *arena, const char *world, const ServedModel *model,
                        const char *reference);
