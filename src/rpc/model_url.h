/* Where the files of loaded characters are found over HTTP: /models/WORLD/CHARACTER/FILE, with the
 * files that a model refers to beside it, as they are on disk. */
#pragma once
#include "character/definition.h"

/* With tokens, this and the key of stream/access.h come first. */
#define MODEL_KEY_PREFIX "/key/"

/* Percent-encoded, in `arena`. `key` may be empty. */
const char *model_url(Arena *arena, const char *key, const char *world, const Character *character);

/* The decoded URL path of the model, or of the file that it calls `reference`, in `arena`. NULL if
 * that file is not served: its path is absolute, or it lies outside the model's folder and is no
 * buffer or image. */
const char *model_route(Arena *arena, const char *world, const Character *character,
                        const char *reference);
