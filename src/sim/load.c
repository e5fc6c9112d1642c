/* Loads a script through the host's callbacks, and starts or reloads the handle's world. */
#include "load/script_load.h"
#include "sim/handle.h"
#include "sim/rigs.h"
#include "step/lifecycle.h"
#include "step/reload.h"

static void forget_last_file(HostFiles *files)
{
    free(files->last_path);
    files->last_path = NULL;
}

/* A loader asks whether a file exists before it reads it, which is one call of the host. */
static Bytes fetch(const char *path)
{
    AnimdSim *sim = sim_current();
    HostFiles *files = &sim->files;
    if (files->last_path && strcmp(files->last_path, path) == 0)
        return files->last;
    forget_last_file(files);
    files->last.size = 0;
    guard_leave(&sim->guard);
    files->last.data = sim->options.read_file(sim->options.user, path, &files->last.size);
    guard_enter(&sim->guard);
    files->last_path = memory_copy_text(path);
    return files->last;
}

static bool host_read(FileAccess files, Arena *arena, const char *path, Bytes *contents, Error *err)
{
    Bytes given = fetch(path);
    if (!given.data)
        return FAIL(err, "%.500s: no such file", path);
    int64_t size = (int64_t)MIN(given.size, (size_t)PTRDIFF_MAX);
    if (files.roots && !limit_allows(files.roots->limits, LIMIT_FILE, size, err))
        return FAIL_IN(err, "%.500s: ", path);
    uint8_t *copy = memcpy(arena_take(arena, given.size + 1), given.data, given.size);
    copy[given.size] = 0;
    *contents = (Bytes){copy, given.size};
    return true;
}

/* What a script may read is for the host's callback to decide. */
static bool host_allow(FileAccess files, const char *path, Error *err)
{
    (void)files;
    (void)path;
    (void)err;
    return true;
}

static bool host_exists(FileAccess files, const char *path)
{
    (void)files;
    return fetch(path).data != NULL;
}

static bool host_are_same(FileAccess files, const char *path, const char *other)
{
    (void)files;
    return strcmp(path, other) == 0;
}

static void host_list(FileAccess files, const char *folder, PathList *names)
{
    (void)files;
    (void)folder;
    (void)names;
}

static void host_log(const void *context, LogLevel level, const char *message)
{
    (void)context;
    AnimdSim *sim = sim_current();
    guard_leave(&sim->guard);
    sim->options.log(sim->options.user, (int32_t)level, message);
    guard_enter(&sim->guard);
}

static bool read_limits(AnimdSim *sim, Limits *limits)
{
    *limits = limits_default();
    const char *at = sim->options.limits ? sim->options.limits : "";
    for (at += strspn(at, " "); *at; at += strspn(at, " ")) {
        int length = (int)strcspn(at, " ");
        if (!limits_set(limits, arena_format(&sim->scratch, "%.*s", length, at), sim_error(sim)))
            return false;
        at += length;
    }
    return true;
}

static Script *compile(AnimdSim *sim, const char *path)
{
    sim->files.source = (FileSource){host_read, host_allow, host_exists, host_are_same, host_list};
    ScriptOptions options = {.log = sim->options.log ? host_log : NULL,
                             .files = &sim->files.source,
                             .predicting = sim->options.flags & ANIMD_SIM_PREDICTING};
    if (!read_limits(sim, &options.limits))
        return NULL;
    Script *script = script_load(path, &options, NULL, NULL, sim_error(sim));
    forget_last_file(&sim->files);
    return script;
}

static void adopt(AnimdSim *sim, Script *script)
{
    script_free(sim->script);
    sim->script = script;
    script_stops(script, &sim->known_stops);
    sim->rigs = rigs_build(sim_new_result(sim, RESULT_RIGS), script_definition(script));
}

static bool reload(AnimdSim *sim, Script *script)
{
    /* As in the daemon, an unedited script changes nothing, unless a callback was switched off. */
    if (script_is_same(sim->script, script) && !sim->known_stops) {
        script_free(script);
        return true;
    }
    sim_begin_change(sim);
    if (!world_reload(sim->world, script_definition(script), script_hooks(script),
                      sim_error(sim))) {
        script_free(script);
        return false;
    }
    rollback_reloaded(sim->rollback);
    adopt(sim, script);
    return true;
}

static bool load(AnimdSim *sim, const char *path)
{
    Simd simd;
    if (!sim->options.read_file)
        return FAIL(sim_error(sim), "the option 'read_file' is missing");
    if (!sim_require(sim, path, "path") ||
        !simd_choose(sim->options.kernels, &simd, sim_error(sim)))
        return false;
    Script *script = compile(sim, path);
    if (!script)
        return false;
    if (sim->world)
        return reload(sim, script);
    sim->world = world_new(script_definition(script), script_hooks(script),
                           workers_serial(&sim->scratch), simd);
    sim->rollback = rollback_new(sim->world, "main");
    adopt(sim, script);
    return true;
}

AnimdSimStatus animd_sim_load(AnimdSim *sim, const char *path)
{
    SIM_RETURN_UNLOADED(sim, load(sim, path));
}
