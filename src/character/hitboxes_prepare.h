/* Works out, at load, the derived members of a character's hitboxes and weapons. */
#pragma once
#include "character/hitboxes.h"

/* Completes the definitions, which `hitboxes` points to and which are still writable. */
void hitboxes_prepare(Arena *arena, Hitboxes *hitboxes, const Skeleton *skeleton, float scale);
