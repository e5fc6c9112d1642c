/* The options shared by the commands that load a script. */
#pragma once
#include "cli/options.h"
#include "os/disk.h"
#include "os/hair_device.h"
#include "os/log.h"
#include "script/script.h"

enum { MAX_THREADS = 256 };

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
                    "For cosmetic hair: cpu, opencl or opencl:NAME (default: cpu)", .text = choice};
}

static inline ScriptOptions script_options(const TextList *assets, Limits limits)
{
    return (ScriptOptions){assets->items, assets->count, .log = log_for_world, .limits = limits,
                           .files = &disk_source};
}
