/* The subcommands of `animd`, one in each file, and their shared helpers. */
#pragma once
#include "base/buffer.h"
#include "cli/options.h"
#include "math/simd.h"

extern const Command serve_command, check_command, inspect_command, sample_command, pack_command,
    bake_command, call_command, watch_command, bench_command, replay_command, limits_command,
    retarget_command;

/* The kernel set that ANIMD_SIMD asks for, or the fastest. */
bool command_choose_simd(Simd *simd, Error *err);

/* Opens what --hair-device names, and returns an exit status. */
struct HairDevice;
int command_open_hair_device(const Command *command, const char *choice,
                             struct HairDevice **device);

/* Prints `result` and a line end on standard output, frees it, and returns the exit status. */
int command_print(Buffer *result);
