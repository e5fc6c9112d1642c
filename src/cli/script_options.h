/* What the commands that load a script have in common. */
#pragma once
#include "cli/options.h"
#include "server/hair_device.h"
#include "server/log.h"

enum { MOST_THREADS = 256 };

static inline Option assets_option(TextList *assets)
{
    return (Option){"--assets", "DIR", "Another folder to look for models and modules in",
                    .texts = assets};
}

static inline Option limit_option(Limits *limits)
{
    return (Option){"--limit", "NAME=VALUE", "Change one of the limits that 'animd limits' lists",
                    .limits = limits};
}

static inline Option hair_device_option(const char **choice)
{
    return (Option){"--hair-device", "DEVICE",
                    "For cosmetic hair: cpu (the default), opencl or opencl:NAME", .text = choice};
}

static inline ScriptOptions script_options(const TextList *assets)
{
    return (ScriptOptions){assets->items, assets->count, .log = log_for_world,
                           .limits = limits_default()};
}

static inline ScriptOptions limited_script_options(const TextList *assets, const Limits *limits)
{
    ScriptOptions options = script_options(assets);
    options.limits = *limits;
    return options;
}
