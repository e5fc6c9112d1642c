/* The library's load/shared_clips.h and load/shared_trees.h. Handles have their own allocators, and
 * so share nothing. */
#include "base/memory.h"
#include "load/shared_clips.h"
#include "load/shared_trees.h"

typedef struct {
    ClipSet set;
    Arena arena;
} OwnClips;

const ClipSet *clip_set_share(const ClipSet *original)
{
    OwnClips *own = memory_new(sizeof *own);
    own->set = clip_set_quantize(&own->arena, original);
    return &own->set;
}

void clip_set_release(const ClipSet *set)
{
    OwnClips *own = (OwnClips *)set;
    arena_free(&own->arena);
    free(own);
}

typedef struct {
    LevelTree tree;
    Arena arena;
} OwnTree;

const LevelTree *level_tree_share(const Vec3 *corners, int triangle_count)
{
    OwnTree *own = memory_new(sizeof *own);
    own->tree = level_tree_build(&own->arena, corners, triangle_count);
    return &own->tree;
}

void level_tree_release(const LevelTree *tree)
{
    OwnTree *own = (OwnTree *)tree;
    arena_free(&own->arena);
    free(own);
}
