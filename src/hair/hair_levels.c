#include "hair/hair_levels.h"

#include "base/memory.h"
#include "hair/hair_parts.h"
#include "level/planes.h"
#include "level/search.h"

/* A touch beside a segment's start would lever its end away without bound. */
static const double MIN_PART = 0.2;

static Vec3 floats_of(DVec3 v)
{
    return VEC3((float)v.x, (float)v.y, (float)v.z);
}

typedef struct {
    HairLevel *level;
    LevelBox box;
} FaceSearch;

static double add_faces(void *context, const TreeTriangle *triangles, int count)
{
    const FaceSearch *search = context;
    HairLevel *level = search->level;
    for (const TreeTriangle *each = triangles; each < triangles + count; each++) {
        if (!tree_triangle_touches(each, &search->box))
            continue;
        if (level->face_count == MAX_HAIR_FACES)
            return level->face_count = -1;
        LevelTriangle triangle = level_triangle(each, 0);
        DVec3 normal = basis_direction(&level->to_joint, triangle.normal);
        double offset = point_dot(normal, basis_point(&level->to_joint, triangle.corners[0]));
        level->faces[level->face_count].normal = triple_of(floats_of(normal));
        level->faces[level->face_count++].offset = (float)(offset / level->growth);
    }
    return 0;
}

void hair_find_levels(HairStep *step, const HairInputs *inputs, Arena *scratch)
{
    const Hair *hair = step->hair;
    const HairState *state = step->state;
    HairLevel *found = ARENA_NEW(scratch, HairLevel, hair->level_count);
    Placement joint = placement_compose(state->actor, state->joint);
    float radius = MAX(state->radius.root + MAX(state->radius.to_tip, 0), LEVEL_MIN_RADIUS);
    double reach = (hair->reach + radius) * state->growth;
    step->levels = found;
    for (int i = 0; i < hair->level_count; i++) {
        const Collider *collider = &inputs->physics->colliders[hair->levels[i]];
        const PlacedLevel *placed = level_set_find(inputs->substeps->levels, collider->level);
        if (!placed)
            continue;
        HairLevel *level = &found[step->level_count];
        double friction = value_get(&collider->friction, inputs->actor.cells);
        *level = (HairLevel){placed->tree, basis_of(placement_within(placed->placement, joint)),
                             .growth = state->growth, .friction = (float)CLAMP(friction, 0, 1e4)};
        level->to_joint = basis_inverse(&level->to_tree);
        FaceSearch search = {level,
                             level_box_about(level->to_tree.origin, (DVec3){reach, reach, reach})};
        level_tree_search(level->tree, &search.box, add_faces, &search);
        step->level_count += level->face_count != 0;
    }
}

float hair_level_depth(const HairLevel *level, Vec3 start, Vec3 end, float radius, Vec3 *normal)
{
    DVec3 from = basis_point(&level->to_tree, point_scale(point_of(start), level->growth));
    DVec3 to = basis_point(&level->to_tree, point_scale(point_of(end), level->growth));
    double room = (double)radius * level->growth, depth = 0;
    LevelPlane bone, planes[MAX_LEVEL_PLANES];
    BoneContact contact = level_bone_plane(level->tree, from, to, room, &bone);
    if (contact != BONE_IS_CLEAR)
        depth = (room - level_plane_height(&bone, point_lerp(from, to, bone.part))) /
                MAX(bone.part, MIN_PART);
    if (contact != BONE_IS_THROUGH && level_path_planes(level->tree, to, to, room, planes) &&
        room - level_plane_height(planes, to) > depth) {
        bone = planes[0];
        depth = room - level_plane_height(planes, to);
    }
    *normal = floats_of(basis_direction(&level->to_joint, bone.normal));
    return (float)(depth / level->growth);
}
