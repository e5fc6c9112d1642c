/* The clips that a recipe plays, for a renderer that has them baked. */
#pragma once
#include "pose/recipe.h"

enum { MAX_DOMINANT_CLIPS = 4 };

typedef struct {
    int clip;
    float time, weight;
} DominantClip;

typedef struct {
    DominantClip items[MAX_DOMINANT_CLIPS + 1]; /* the last is room to work in */
    int count;
} DominantClips;

/* The heaviest clips, in order of index, with weights that add up to 1. What is not a whole clip on
 * the whole body is left out: masked and additive layers, frozen poses and inertialization
 * offsets. */
DominantClips recipe_dominant_clips(const PoseLibrary *library, Recipe recipe, Arena *scratch);
