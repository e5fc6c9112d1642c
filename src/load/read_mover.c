/* A character's mover, from the compiler's table. */
#include <assert.h>

#include "load/table_reader.h"
#include "math/exact.h"

/* Radians by which a slope may be steeper than its limit, as its floats may make it. */
static const double SLOPE_TOLERANCE = 1e-3;

void read_mover(const TableReader *reader, Character *character)
{
    if (table_enter(reader, "mover")) {
        double slope = read_number(reader, "max_slope") * (PI / 180) + SLOPE_TOLERANCE;
        Mover *mover = ARENA_NEW(reader->arena, Mover, 1);
        int inputs, outputs;
        *mover = (Mover){{read_number(reader, "radius"), read_number(reader, "height"),
                          read_number(reader, "step"), exact_cos(slope), exact_tan(slope)},
                         READ_LIST(reader, "inputs", Value, item_value, &inputs),
                         READ_LIST(reader, "outputs", int, item_int, &outputs),
                         read_number(reader, "smooth"),
                         read_vec3(reader, "forward"),
                         read_int(reader, "lag_cell")};
        assert(inputs == MOVER_INPUTS && outputs == MOVER_OUTPUTS);
        character->mover = mover;
    }
    table_leave(reader);
}
