/* It reads triangles as each level's tree has them, with no normals and no copies. */
#include "mover/flat.h"

#include "base/memory.h"
#include "mover/vicinity.h"

typedef struct {
    DVec3 at; /* in the tree's space, as is the rest */
    LevelBox box;
    bool is_blocked, is_held;
    double height;
} FlatSearch;

static bool is_over(const Vec3 *corners, DVec3 at)
{
    double sides[3];
    for (int i = 0, j = 2; i < 3; j = i++)
        sides[i] = (corners[i].z - at.z) * (corners[j].x - at.x) -
                   (corners[i].x - at.x) * (corners[j].z - at.z);
    return (sides[0] >= 0 && sides[1] >= 0 && sides[2] >= 0) ||
           (sides[0] <= 0 && sides[1] <= 0 && sides[2] <= 0);
}

static bool is_beside(const Vec3 *c, const LevelBox *box)
{
    return MIN(c[0].x, MIN(c[1].x, c[2].x)) > box->high.x ||
           MAX(c[0].x, MAX(c[1].x, c[2].x)) < box->low.x ||
           MIN(c[0].z, MIN(c[1].z, c[2].z)) > box->high.z ||
           MAX(c[0].z, MAX(c[1].z, c[2].z)) < box->low.z;
}

static double visit(void *context, const TreeTriangle *triangles, int count)
{
    FlatSearch *search = context;
    for (int i = 0; i < count; i++) {
        const Vec3 *c = triangles[i].corners;
        float top = MAX(c[0].y, MAX(c[1].y, c[2].y)), bottom = MIN(c[0].y, MIN(c[1].y, c[2].y));
        if (top > search->at.y + CONTACT_TOLERANCE) {
            search->is_blocked |= bottom <= search->box.high.y && !is_beside(c, &search->box);
        } else if (!search->is_held && bottom >= search->box.low.y && is_over(c, search->at)) {
            search->is_held = true;
            search->height = top;
        }
    }
    return 0;
}

static LevelBox box_about(const CapsuleShape *shape, DVec3 at)
{
    return (LevelBox){{at.x - shape->radius, at.y - CONTACT_TOLERANCE, at.z - shape->radius},
                      {at.x + shape->radius, at.y + shape->height, at.z + shape->radius}};
}

static bool has_neighbours(const Capsule *capsule, DVec3 at)
{
    Neighbour found[MAX_NEIGHBOURS];
    return capsule->find_neighbours(capsule->context, at, capsule->shape->radius, found) > 0;
}

bool substep_walk_flat(Capsule *capsule, DVec3 step)
{
    DVec3 to = {capsule->position.x + step.x, capsule->position.y, capsule->position.z + step.z};
    LevelBox reach = box_about(capsule->shape, to);
    const PlacedLevel *ground = NULL;
    double height = 0;
    for (int i = 0; i < capsule->levels.count; i++) {
        const PlacedLevel *level = &capsule->levels.items[i];
        if (!level_boxes_touch(&level->bounds, &reach))
            continue;
        if (level->placement.rotation.x != 0 || level->placement.rotation.z != 0)
            return false;
        FlatSearch search = {.at = level->is_moved ? basis_point(&level->to_tree, to) : to};
        search.box = box_about(capsule->shape, search.at);
        level_tree_search(level->tree, &search.box, visit, &search);
        if (search.is_blocked)
            return false;
        if (search.is_held && !ground) {
            ground = level;
            height = search.height + level->to_world.origin.y;
        }
    }
    if (!ground || (capsule->find_neighbours && has_neighbours(capsule, to)))
        return false;
    capsule->position = (DVec3){to.x, height, to.z};
    capsule->footing = (Footing){{0, 1, 0}, 0, FOOTING_GROUND, ground->level};
    return true;
}
