#include "load/shared_trees.h"

#include <assert.h>

#include "base/hash.h"
#include "base/memory.h"
#include "os/mutex.h"

typedef struct SharedTree SharedTree;
struct SharedTree {
    LevelTree tree;
    uint64_t hash;
    Arena arena;
    int references;
    SharedTree *next;
};

static Mutex lock = MUTEX_INITIALIZER;
static SharedTree *all;

/* Adds a reference to the tree of those triangles. If there is none it adds `fresh`, unless NULL.
 */
static SharedTree *find_or_add(uint64_t hash, const Vec3 *corners, int count, SharedTree *fresh)
{
    mutex_lock(&lock);
    SharedTree *found = all;
    while (found && !(found->hash == hash && level_tree_is_of(&found->tree, corners, count)))
        found = found->next;
    if (!found && fresh) {
        fresh->next = all;
        all = found = fresh;
    }
    if (found)
        found->references++;
    mutex_unlock(&lock);
    return found;
}

static void free_tree(SharedTree *shared)
{
    arena_free(&shared->arena);
    free(shared);
}

const LevelTree *level_tree_share(const Vec3 *corners, int triangle_count)
{
    uint64_t hash = hash_bytes(0, corners, 3 * sizeof(Vec3) * (size_t)triangle_count);
    SharedTree *found = find_or_add(hash, corners, triangle_count, NULL);
    if (found)
        return &found->tree;
    /* This takes a while, so another thread may get there first. */
    SharedTree *fresh = memory_new(sizeof *fresh);
    fresh->hash = hash;
    fresh->tree = level_tree_build(&fresh->arena, corners, triangle_count);
    found = find_or_add(hash, corners, triangle_count, fresh);
    if (found != fresh)
        free_tree(fresh);
    return &found->tree;
}

void level_tree_release(const LevelTree *tree)
{
    mutex_lock(&lock);
    SharedTree **link = &all;
    while (&(*link)->tree != tree)
        link = &(*link)->next;
    SharedTree *shared = *link;
    assert(shared->references > 0);
    bool is_last = --shared->references == 0;
    if (is_last)
        *link = shared->next;
    mutex_unlock(&lock);
    if (is_last)
        free_tree(shared);
}
