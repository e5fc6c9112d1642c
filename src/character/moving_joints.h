/* Finds the joints of a character that can leave their rest pose, so that physics can skip the
 * others. */
#pragma once
#include "character/definition.h"

/* The groups that its clips, its stages or its first `sets` of physics may move, in `arena`. */
const bool *character_moving_groups(Arena *arena, const Character *character, int sets);
