/* Tells continuous motion from a discontinuity, or jump: a cut, a weight that leaps, a loop's seam
 * or a stepped key.
 *
 * A graph can write its recipe with the clocks one tick back, and everything else as it is now.
 * Such an *earlier* recipe has the same ops, and its times may lie outside their clips. If nothing
 * has jumped, it is the recipe of the last tick. */
#pragma once
#include "pose/recipe.h"

/* The pose that `now` has moved smoothly from, as a recipe in `arena`. A clip that has jumped
 * within the tick is extrapolated backwards from after the jump. */
Recipe recipe_look_back(const PoseLibrary *library, Recipe now, Recipe earlier, Arena *arena);

/* The most that is motion, in one tick. */
typedef struct {
    float weight;  /* that passes from some clips to others */
    float seconds; /* by which a clip's time is off its clock, as when it is scrubbed */
} JumpLimits;

/* Whether the pose has jumped between `last`, the last tick's recipe, and `now`. */
bool recipe_has_jumped(const PoseLibrary *library, Recipe last, Recipe now, Recipe earlier,
                       JumpLimits limits, Arena *scratch);
