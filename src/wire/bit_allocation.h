/* Bit allocation: divides the allowed error among an actor's channels, as quantization steps.
 *
 * A plan is made for a box: a range for every channel. For any pose within the box, the errors down
 * any chain of joints, each at its worst and all in one direction, stay within the precision. So
 * the encoder never has to walk the hierarchy; it only checks the box, and plans anew on leaving
 * it. */
#pragma once
#include "wire/layout.h"

typedef struct {
    /* Given. `low` and `high` span its recent values; a plan widens them to those it allows for. */
    float value, low, high;
    bool moves;
    int code; /* of its present step, or 0; a plan changes it, and 0 then means "keep it constant"
               */
    /* How far it may stray from its constant value. */
    double tolerance;
} ChannelPlan;

/* Steps that still fit are kept, since a change costs bytes. With `thorough`, fewer are. */
void plan_channels(const Layout *layout, ChannelPlan *channels, bool thorough, Arena *scratch);
