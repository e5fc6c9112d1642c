/* Parses the joint maps and corrections on the command line of `animd retarget`. */
#pragma once
#include "cli/options.h"
#include "derive/clip_fit.h"

typedef struct {
    TextList model_map, source_map, corrections;
} FitOptions;

bool fit_options_read(Arena *arena, const FitOptions *given, FitSettings *settings, Error *err);
void fit_options_free(FitOptions *given);
