/* Plays the gaze of a VRM animation on a model's eyes. */
#pragma once
#include "model/model.h"
#include "retarget/avatar.h"

/* If `original`, a clip of `source`, has a gaze, adds channels to `clip` for the eye bones or the
 * look expressions of `model`. They live in `arena`. */
void clip_add_gaze(Arena *arena, const Model *model, const Avatar *avatar, const Model *source,
                   const ModelAnimation *original, ModelAnimation *clip);
