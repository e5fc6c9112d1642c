/* The part of the strand solver that meets levels. It runs only on the processor. */
#pragma once
#include "hair/hair_levels.h"
#include "hair/hair_parts.h"
#include "hair/strand_contact.h"
#include "level/planes.h"

enum { LEVEL_PASSES = 3 };

/* 1 where the segment comes within `radius` of the plane of a triangle in reach. */
WIDE_INLINE Wide may_meet_level(const HairLevel *level, WideVec start, WideVec end, Wide radius)
{
    Wide near = wide(level->face_count < 0);
    for (int i = 0; i < level->face_count; i++) {
        WideVec normal = wvec_triple(level->faces[i].normal);
        Wide from = wvec_dot(start, normal) - level->faces[i].offset;
        Wide to = wvec_dot(end, normal) - level->faces[i].offset;
        Wide clearance = wide_max(wide_min(from, to), -wide_max(from, to));
        near = wide_if_less(clearance, radius, wide(1), near);
    }
    return near;
}

/* hair_level_depth, in the lanes where `near` is 1. */
static inline Wide level_depths(const HairLevel *level, WideVec start, WideVec end, Wide radius,
                                Wide near, WideVec *normal)
{
    Row starts[3], ends[3], radii, wanted, normals[3] = {0}, depths = {0};
    wvec_store(starts, 0, start);
    wvec_store(ends, 0, end);
    wide_store(&radii, 0, radius);
    wide_store(&wanted, 0, near);
    for (int lane = 0; lane < WIDE_LANES; lane++) {
        if (wanted.lane[lane] == 0)
            continue;
        Vec3 found;
        depths.lane[lane] = hair_level_depth(level, lane_vec3(starts, lane), lane_vec3(ends, lane),
                                             radii.lane[lane], &found);
        set_lane_vec3(normals, lane, found);
    }
    *normal = wvec_load(normals, 0);
    return wide_load(&depths, 0);
}

/* As avoid_all. `drift` is how a point that is still in the world seems to move. */
static inline bool avoid_levels(const Strands *strands, int point, WideVec start, WideVec drift,
                                WideVec *direction, StrandContact *contact)
{
    Wide length = point_style(strands, point, STYLE_LENGTH), least = wide(MIN_DEPTH);
    Wide per_length = point_style(strands, point, STYLE_PER_LENGTH);
    Wide radius = ramp_at(strands->settings->radius, point_style(strands, point, STYLE_ALONG));
    radius = wide_max(radius, wide(LEVEL_MIN_RADIUS));
    bool touched = false, again = true;
    for (int pass = 0; again && pass < LEVEL_PASSES; pass++) {
        again = false;
        for (int i = 0; i < strands->level_count; i++) {
            const HairLevel *level = &strands->levels[i];
            WideVec normal, end = wvec_add_scaled(start, *direction, length);
            Wide near = wide_if_less(wide(0), per_length, may_meet_level(level, start, end, radius),
                                     wide(0));
            if (!wide_any_less(wide(0), near))
                continue;
            Wide depth = level_depths(level, start, end, radius, near, &normal);
            again |= wide_any_less(least, depth);
            *direction = wvec_if_less(least, depth, lifted(*direction, normal, depth * per_length),
                                      *direction);
            contact->normal = wvec_if_less(least, depth, normal, contact->normal);
            contact->slide = wvec_if_less(least, depth, drift, contact->slide);
            contact->friction =
                wide_if_less(least, depth, wide(level->friction), contact->friction);
            contact->depth = wide_if_less(least, depth, depth, contact->depth);
        }
        touched |= again;
    }
    return touched;
}
