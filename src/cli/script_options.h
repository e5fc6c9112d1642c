/* What the commands that load a script have in common. */
#pragma once
#include "cli/options.h"
#include "server/log.h"

enum { MOST_THREADS = 256 };

static inline Option assets_option(TextList *assets)
{
    return (Option){"--assets", "DIR", "Another folder to look for models and modules in",
                    .texts = assets};
}

static inline ScriptOptions script_options(const TextList *assets)
{
    return (ScriptOptions){assets->items, assets->count, .log = log_for_world};
}
