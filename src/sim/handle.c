#include "sim/handle.h"

#include "base/version.h"
#include "world/actor_table.h"

enum { DEFAULT_INSTRUCTIONS = 100000000 };

/* NOLINTBEGIN(bugprone-reserved-identifier): see sim/c_library.c */
void *__real_realloc(void *memory, size_t size);
void __real_free(void *memory);
/* NOLINTEND(bugprone-reserved-identifier) */

static void *allocate_by_default(void *user, void *block, size_t old_size, size_t size)
{
    (void)user;
    (void)old_size;
    if (size)
        return __real_realloc(block, size);
    __real_free(block);
    return NULL;
}

static void *allocate_by_host(void *context, void *block, size_t old_size, size_t size)
{
    AnimdSim *sim = context;
    bool is_inside = guard_current() != NULL;
    if (is_inside)
        guard_leave(&sim->guard);
    void *moved = sim->options.allocate(sim->options.user, block, old_size, size);
    if (is_inside)
        guard_enter(&sim->guard);
    return moved;
}

const char *animd_sim_version(void)
{
    return ANIMD_VERSION;
}

AnimdSim *animd_sim_new(const AnimdSimOptions *options)
{
    AnimdSimOptions own = options ? *options : (AnimdSimOptions){0};
    bool has_allocator = own.allocate != NULL;
    if (!has_allocator)
        own.allocate = allocate_by_default;
    if (!own.max_instructions)
        own.max_instructions = DEFAULT_INSTRUCTIONS;
    /* A jmp_buf may need more alignment than the host gives. */
    Heap heap = {own.allocate, .context = own.user};
    AnimdSim *sim = heap_resize(&heap, NULL, sizeof *sim, _Alignof(AnimdSim));
    if (sim)
        *sim = (AnimdSim){
            .guard.heap = {has_allocator ? allocate_by_host : allocate_by_default, .context = sim},
            .options = own};
    return sim;
}

void animd_sim_free(AnimdSim *sim)
{
    if (!sim)
        return;
    heap_clear(&sim->guard.heap);
    Heap heap = {sim->options.allocate, .context = sim->options.user};
    heap_adopt(&heap, sim);
    heap_clear(&heap);
}

const char *animd_sim_error(const AnimdSim *sim)
{
    return sim ? sim->guard.error.message : "out of memory: there is no handle";
}

bool sim_enter(AnimdSim *sim)
{
    if (!sim || sim->guard.failure)
        return false;
    if (sim->is_busy)
        return FAIL(sim_error(sim), "a callback cannot call its own handle");
    sim->is_busy = true;
    guard_enter(&sim->guard);
    arena_rewind(&sim->scratch, (ArenaMark){0});
    return true;
}

AnimdSimStatus sim_refusal(const AnimdSim *sim)
{
    if (!sim)
        return ANIMD_SIM_NO_MEMORY;
    return sim->guard.failure ? sim->guard.failure : ANIMD_SIM_REFUSED;
}

AnimdSimStatus sim_leave(AnimdSim *sim, bool done)
{
    guard_leave(&sim->guard);
    if (sim->guard.failure)
        heap_clear(&sim->guard.heap);
    sim->is_busy = false;
    return done ? ANIMD_SIM_OK : sim_refusal(sim);
}

bool sim_has_world(AnimdSim *sim)
{
    return sim->world || FAIL(sim_error(sim), "there is no world yet; call animd_sim_load first");
}

bool sim_require(AnimdSim *sim, const void *argument, const char *name)
{
    return argument || FAIL(sim_error(sim), "argument '%s' is missing", name);
}

Actor *sim_find_actor(AnimdSim *sim, const char *name)
{
    return sim_require(sim, name, "actor") ? world_find_actor(sim->world, name, sim_error(sim))
                                           : NULL;
}

/* A callback that was stopped since the last change was only answering a query, which must have no
 * effect, so it is enabled again. */
void sim_begin_change(AnimdSim *sim)
{
    script_forget_stops(sim->script, sim->known_stops);
    script_recount_calls(sim->script);
}

/* With a callback disabled, the ticks before it could not be resimulated as they were. */
void sim_end_change(AnimdSim *sim)
{
    int known = sim->known_stops;
    script_stops(sim->script, &sim->known_stops);
    if (sim->known_stops > known)
        rollback_reset(sim->rollback, "had a callback stopped");
    else if (rollback_buffer_is_full(sim->rollback->buffer))
        rollback_reset(sim->rollback, "had too many inputs and events to keep");
}
