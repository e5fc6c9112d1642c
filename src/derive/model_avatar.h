/* The avatar of a model file: the one that a VRM declares, or else what is detected. */
#pragma once
#include "model/model.h"
#include "retarget/avatar.h"

/* Its skeleton is its own, and has all the file's nodes unless those are too many. The result lives
 * in `arena`. NULL if an override is wrong or the skeleton is too large. */
const Avatar *model_avatar(Arena *arena, const Model *model, AvatarEntries overrides, Error *err);

/* The same for a file whose clips are to be played on another body. */
const Avatar *model_source_avatar(Arena *arena, const Model *model, AvatarEntries overrides,
                                  bool z_up, Error *err);
