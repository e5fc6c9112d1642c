/* The options shared by the commands that read a model. */
#pragma once
#include "asset/model_file.h"
#include "cli/options.h"
#include "model/model.h"

/* A skeleton that spans more metres than this is more likely to be in centimetres. */
enum { MAX_LIKELY_SPAN = 20 };

static inline Option model_option(const char **path)
{
    return (Option){"FILE", .help = "The model: " MODEL_FILE_KINDS, .required = true, .text = path};
}
