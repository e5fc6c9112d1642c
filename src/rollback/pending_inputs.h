/* Inputs for ticks that are still to come. */
#pragma once
#include "rollback/input.h"

/* Checks what can be known now, so that a typing mistake gets an error and not a late event. Then
 * adds the input to the list `waiting`, and writes its result. */
bool early_input_keep(Buffer *waiting, const Input *input, int64_t tick, Call *call);
