/* Steps a handle's world, and keeps the events of the step for the host. */
#include "base/datum.h"
#include "sim/handle.h"
#include "step/tick.h"

/* `ticks` is NULL for the present one's. */
static void keep_events(AnimdSim *sim, const EventList *events, const int64_t *ticks)
{
    Arena *arena = &sim->results[RESULT_STEP];
    for (int i = 0; i < events->records.count; i++) {
        Event event = event_list_get(events, i);
        event.actor = event.actor ? arena_text(arena, event.actor) : NULL;
        event.name = arena_text(arena, event.name);
        event.data = bytes_copy(arena, event.data);
        LIST_PUSH(sim->events, (StepEvent){event, ticks ? ticks[i] : sim->world->tick});
    }
}

static bool step(AnimdSim *sim, int32_t ticks)
{
    if (ticks < 0)
        return FAIL(sim_error(sim), "argument 'ticks' cannot be negative");
    if (!limit_allows(&sim->world->definition->limits, LIMIT_STEP, ticks, sim_error(sim)))
        return FAIL_IN(sim_error(sim), "argument 'ticks': ");
    sim_new_result(sim, RESULT_STEP);
    sim->events.count = 0;
    EventCorrections *corrections = &sim->rollback->corrections;
    keep_events(sim, &corrections->events, corrections->ticks.items);
    corrections_clear(corrections);
    for (int32_t i = 0; i < ticks; i++) {
        sim_begin_change(sim);
        sim->world->skip_cosmetic = sim->world->tick < sim->cosmetic_tick;
        world_tick(sim->world);
        rollback_ticked(sim->rollback);
        sim_end_change(sim);
        keep_events(sim, &sim->world->events, NULL);
    }
    return true;
}

AnimdSimStatus animd_sim_step(AnimdSim *sim, int32_t ticks)
{
    SIM_RETURN(sim, step(sim, ticks));
}

static AnimdSimEvent describe(const StepEvent *kept, Buffer *text, Arena *arena)
{
    AnimdSimEvent event = {kept->tick, .name = kept->event.name, .actor = kept->event.actor};
    text->size = 0;
    event_add_id(text, &kept->event, kept->tick);
    event.id = arena_text(arena, buffer_text(text));
    text->size = 0;
    datum_write_json(text, NULL, kept->event.data);
    event.data = arena_text(arena, buffer_text(text));
    return event;
}

static bool list_events(AnimdSim *sim, bool states, const AnimdSimEvent **events, int32_t *count)
{
    Arena *arena = sim_new_result(sim, RESULT_EVENTS);
    AnimdSimEvent *listed = ARENA_TAKE(arena, AnimdSimEvent, sim->events.count);
    *events = listed;
    *count = 0;
    for (int i = 0; i < sim->events.count; i++) {
        if (states || sim->events.items[i].event.kind != EVENT_STATE)
            listed[(*count)++] = describe(&sim->events.items[i], &sim->text, arena);
    }
    return true;
}

AnimdSimStatus animd_sim_events(AnimdSim *sim, int32_t states, const AnimdSimEvent **events,
                                int32_t *count)
{
    SIM_RETURN(sim, sim_require(sim, events, "events") && sim_require(sim, count, "count") &&
                        list_events(sim, states, events, count));
}
