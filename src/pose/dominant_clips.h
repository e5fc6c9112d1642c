/* The clips that a recipe plays, for a renderer that has them baked. */
#pragma once
#include "pose/recipe.h"

enum { MAX_PLAYING = 4 };

typedef struct {
    int clip;
    float time, weight;
} Playing;

typedef struct {
    Playing items[MAX_PLAYING + 1]; /* the last is room to work in */
    int count;
} PlayingClips;

/* The heaviest clips, in order of index, with weights that add up to 1. What is not a whole clip on
 * the whole body is left out: masked and additive layers, frozen poses and inertial offsets. */
PlayingClips recipe_playing(const PoseLibrary *library, Recipe recipe, Arena *scratch);
