/* How far the pose of a recipe record is from the true one. */
#pragma once
#include "wire/recipe_inputs.h"

/* The worst, in world space, as a part of what `precision` allows. `off` is the record's placement
 * within the true one. */
double recipe_error(const RecipeLayout *layout, double precision, const Row *wanted, const Row *got,
                    Placement off, Arena *scratch);
