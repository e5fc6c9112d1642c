/* Checks on an input for a tick that is still to come. */
#pragma once
#include "rollback/input_list.h"

/* As input_check_early. Its actor must exist, or be spawned by then by one of `pending`. */
bool pending_inputs_check(const InputList *pending, const Input *input, World *world, Error *err);
