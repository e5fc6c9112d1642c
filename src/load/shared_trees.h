/* One tree for each set of triangles, however many levels, worlds and reloads have it. */
#pragma once
#include "level/tree.h"

/* Takes what level_tree_build does. Any thread may call these. */
const LevelTree *level_tree_share(const Vec3 *corners, int triangle_count);
void level_tree_release(const LevelTree *tree);
