/* Writes the bits of recipe records, which wire/recipe_reader.h reads. */
#pragma once
#include "base/arena.h"
#include "wire/recipe_record.h"

void recipe_write_whole(const RecipeRecord *record, Buffer *out);

/* `next` has its counts, and for an op that is new its velocities too. `kept` has for each of its
 * ops the one of `last` that it goes on from, in ascending order, or -1. Completes the counters, as
 * a decoder will have them. */
void recipe_write_delta(const RecipeRecord *last, RecipeRecord *next, const int *kept, Buffer *out,
                        Arena *scratch);
