/* The state behind an AnimdSim, and the way into and out of each of its public functions. */
#pragma once
#include "rollback/rollback.h"
#include "script/script.h"
#include "script/watchdog.h"
#include "sim/guard.h"

/* The host's read_file as a source. See sim/load.c. */
typedef struct {
    FileSource source;
    char *last_path; /* of the file that it last gave, which is still there to be read */
    Bytes last;
} HostFiles;

typedef struct {
    Event event;
    int64_t tick;
} StepEvent;

/* Each function that returns memory has an arena, which it empties first. */
typedef enum {
    RESULT_RIGS,
    RESULT_ACTORS,
    RESULT_VARS,
    RESULT_STEP,
    RESULT_EVENTS,
    RESULT_HITS,
    RESULT_STATE,
    RESULT_KINDS
} ResultKind;

struct AnimdSim {
    Guard guard; /* first: see sim_current */
    AnimdSimOptions options;
    bool is_busy; /* so a call now comes from one of its own callbacks */
    HostFiles files;
    TimeBudget *budget; /* the innermost; see sim/instruction_count.c */
    int uncounted_instructions;

    Script *script;
    World *world; /* NULL until a script has loaded */
    Rollback *rollback;
    int known_stops; /* how many of the script's callbacks were stopped during a change */
    const AnimdSimRig *rigs;
    LIST(StepEvent) events;
    int64_t cosmetic_tick; /* cosmetic physics has had the ticks up to this, before a correction */

    Arena scratch; /* emptied by each call */
    Buffer text;   /* for building what is copied at once */
    Arena results[RESULT_KINDS];
};

/* The handle whose call this thread is inside. */
static inline AnimdSim *sim_current(void)
{
    return (AnimdSim *)guard_current();
}

/* After a longjmp, nothing is read but the handle, which never changes. */
#if defined(__GNUC__) && !defined(__clang__)
#pragma GCC diagnostic ignored "-Wclobbered"
#endif

/* The body of a public function. `work` gives false, and sets sim_error, to refuse. */
#define SIM_RETURN_UNLOADED(sim, work)                                                             \
    do {                                                                                           \
        if (!sim_enter(sim))                                                                       \
            return sim_refusal(sim);                                                               \
        if (setjmp((sim)->guard.escape))                                                           \
            return sim_leave(sim, false);                                                          \
        return sim_leave(sim, work);                                                               \
    } while (0)

/* The same, for one that needs a world. */
#define SIM_RETURN(sim, work) SIM_RETURN_UNLOADED(sim, sim_has_world(sim) && (work))

bool sim_enter(AnimdSim *sim);
AnimdSimStatus sim_refusal(const AnimdSim *sim);
AnimdSimStatus sim_leave(AnimdSim *sim, bool done);
bool sim_has_world(AnimdSim *sim);

static inline Error *sim_error(AnimdSim *sim)
{
    return &sim->guard.error;
}

/* Fails if the host has left out an argument. */
bool sim_require(AnimdSim *sim, const void *argument, const char *name);

/* A started actor, or NULL and an error. */
Actor *sim_find_actor(AnimdSim *sim, const char *name);

static inline Arena *sim_new_result(AnimdSim *sim, ResultKind kind)
{
    arena_rewind(&sim->results[kind], (ArenaMark){0});
    return &sim->results[kind];
}

/* These two surround whatever runs the script's callbacks to change the world. */
void sim_begin_change(AnimdSim *sim);
void sim_end_change(AnimdSim *sim);
