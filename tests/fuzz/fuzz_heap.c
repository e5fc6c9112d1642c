/* A save's vars, with state outside them, loaded under the script that FUZZ_HEAP_WORLD names. */
#include "fuzz.h"
#include "load/script_load.h"
#include "os/disk.h"
#include "save/parts.h"
#include "step/lifecycle.h"
#include "step/tick.h"

static World *the_world(void)
{
    static Arena scratch;
    static World *world;
    if (world)
        return world;
    ScriptOptions options = {.limits = small_limits(), .files = &disk_source};
    Script *script = script_load(getenv("FUZZ_HEAP_WORLD"), &options, NULL, NULL, &(Error){0});
    world = world_new(script_definition(script), script_hooks(script), workers_serial(&scratch),
                      SIMD_SCALAR);
    return world;
}

static void fuzz(Bytes input)
{
    World *world = the_world();
    if (!all_vars_are_valid(input, world->actors.count))
        return;
    Buffer again = {0};
    script_forget_stops(world->script.context, 0);
    world->script.load_all_vars(world->script.context, input);
    world_tick(world);
    world->script.save_all_vars(world->script.context, &again);
    world->script.load_all_vars(world->script.context, buffer_bytes(&again));
    buffer_free(&again);
}
