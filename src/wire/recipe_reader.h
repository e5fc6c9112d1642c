/* Reads the records of a stream of recipes. No input can make it crash. */
#pragma once
#include "wire/recipe_record.h"

/* Takes one record from the start of `bytes`. Unless it is `whole`, it goes on from what `record`
 * holds. After a failure the record can only be freed. */
bool recipe_record_read(RecipeRecord *record, Bytes *bytes, int input_count, bool whole);
