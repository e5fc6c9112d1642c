/* Connects a handle's callbacks to JavaScript, which cannot make function pointers. */
#include "animd/sim.h"

_Static_assert(sizeof(AnimdSimActor) == 80 && sizeof(AnimdSimRig) == 56,
               "clients/js/src/sim/structs.ts reads these");

__attribute__((import_module("host"), import_name("read_file"))) const void *
host_read_file(const char *path, size_t *size);
__attribute__((import_module("host"), import_name("log"))) void host_log(int32_t level,
                                                                         const char *message);
__attribute__((export_name("sim_new"))) AnimdSim *sim_new(const char *limits,
                                                          int32_t max_instructions, uint32_t flags);

static const void *read_file(void *user, const char *path, size_t *size)
{
    (void)user;
    return host_read_file(path, size);
}

static void log_message(void *user, int32_t level, const char *message)
{
    (void)user;
    host_log(level, message);
}

AnimdSim *sim_new(const char *limits, int32_t max_instructions, uint32_t flags)
{
    return animd_sim_new(&(AnimdSimOptions){.read_file = read_file,
                                            .log = log_message,
                                            .limits = limits,
                                            .max_instructions = max_instructions,
                                            .flags = flags});
}
