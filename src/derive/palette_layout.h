/* One palette for all of a model's meshes: a run of slots for each skin, and one slot for each
 * rigid mesh. */
#pragma once
#include "model/model.h"

typedef struct {
    Vec3 low, high;
} Extent;

typedef struct {
    const Skeleton *skeleton;
    float scale;
    const Skin *skins; /* in the order of their slots */
    int skin_count, slot_count;
    const int *first_slots; /* for each of the model's meshes */
    const Extent *extents;  /* for each slot, of the vertices that it moves; low > high for none */
} PaletteLayout;

/* `model` has its meshes. The result lives in `arena`. */
PaletteLayout palette_layout_build(Arena *arena, const Model *model, const Skeleton *skeleton,
                                   float scale);

/* A matrix for each slot, from a mesh's own space to model space, in `arena`. */
const SkinMatrix *palette_layout_fill(const PaletteLayout *layout, const Row *pose, Arena *arena);

/* The furthest that any vertex can be from where `wanted` puts it, under the palette that is the
 * part `t` of the way from `from` to `to`. */
float palette_layout_error(const PaletteLayout *layout, const SkinMatrix *wanted,
                           const SkinMatrix *from, const SkinMatrix *to, float t);
