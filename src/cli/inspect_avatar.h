/* The part of `animd inspect` that shows the humanoid bones detected in a model. */
#pragma once
#include "model/model.h"

/* Adds the member "avatar" to an open object. */
void inspect_avatar_json(Buffer *out, const Model *model);
void inspect_avatar_text(Buffer *out, const Model *model);
