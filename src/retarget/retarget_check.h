/* Compares a retargeted body with its source. */
#pragma once
#include "retarget/retarget.h"

/* Fails if the trunk or a limb points in another direction throughout `clip`. The error gives the
 * cause, and calls the source and the target by `names`. */
bool retarget_check(Arena *arena, const Retarget *plan, const Clip *clip,
                    const char *const names[2], Error *err);
