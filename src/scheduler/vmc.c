#include "scheduler/vmc.h"

#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "os/log.h"
#include "os/sockets.h"
#include "stream/vmc_frame.h"
#include "world/actor.h"

typedef struct {
    const char *actor; /* NULL for the first that is a humanoid */
    const char *host, *port;
} Target;

typedef struct {
    const char *text; /* as it was given */
    Target target;
    UdpSender *sender;
    /* Each problem is logged once, when it starts. Atomic, since a world and its replacement may
     * run on different threads. */
    atomic_bool lacks_actor, failing;
} Destination;

struct Vmc {
    Arena arena;
    Destination *destinations;
    int count, rate;
};

static bool is_port(const char *text)
{
    size_t digits = strspn(text, "0123456789");
    long port = digits <= 5 && !text[digits] ? strtol(text, NULL, 10) : 0;
    return port >= 1 && port <= UINT16_MAX;
}

static bool parse(Arena *arena, const char *text, Target *target, Error *err)
{
    char *copy = arena_text(arena, text), *at = strrchr(copy, '@'), *host = at ? at + 1 : copy;
    bool bracketed = *host == '[' && strchr(host, ']');
    char *end = host + strcspn(host, bracketed ? "]" : ":"), *rest = end + bracketed;
    const char *port = *rest == ':' ? rest + 1 : *rest ? "" : arena_format(arena, "%d", VMC_PORT);
    if (at)
        *at = 0;
    *end = 0;
    *target = (Target){at ? copy : NULL, host + bracketed, port};
    return (at != copy && *target->host && is_port(port)) ||
           FAIL(err,
                "bad VMC destination '%.300s': write [ACTOR@]HOST[:PORT], as in hero@127.0.0.1:%d",
                text, VMC_PORT);
}

bool vmc_check_destination(const char *text, Error *err)
{
    Arena arena = {0};
    Target target;
    bool fine = parse(&arena, text, &target, err);
    arena_free(&arena);
    return fine;
}

static bool open_sender(Destination *destination, Error *err)
{
    destination->sender = udp_sender_open(destination->target.host, destination->target.port, err);
    return destination->sender != NULL;
}

Vmc *vmc_open(const char *const *destinations, int count, int rate, Error *err)
{
    Vmc *vmc = memory_new(sizeof *vmc);
    vmc->destinations = ARENA_NEW(&vmc->arena, Destination, count);
    vmc->rate = rate;
    for (; vmc->count < count; vmc->count++) {
        Destination *destination = &vmc->destinations[vmc->count];
        destination->text = arena_text(&vmc->arena, destinations[vmc->count]);
        if (!parse(&vmc->arena, destination->text, &destination->target, err) ||
            !open_sender(destination, err)) {
            error_prepend(err, "cannot send VMC to %.300s: ", destination->text);
            vmc_close(vmc);
            return NULL;
        }
    }
    return vmc;
}

void vmc_close(Vmc *vmc)
{
    if (!vmc)
        return;
    for (int i = 0; i < vmc->count; i++)
        udp_sender_close(vmc->destinations[i].sender);
    arena_free(&vmc->arena);
    free(vmc);
}

/* A full buffer loses the bundle, which the next frame makes up for. */
static void send_bundle(void *context, Bytes bundle)
{
    Destination *destination = context;
    Error err;
    if (udp_sender_send(destination->sender, bundle, &err))
        destination->failing = false;
    else if (!atomic_exchange(&destination->failing, true))
        log_line(LOG_WARNING, "cannot send VMC to %s: %s", destination->text, err.message);
}

static const Actor *find_actor(World *world, const char *name, Error *err)
{
    if (name) {
        const Actor *actor = world_find_actor(world, name, err);
        if (!actor || actor->character->vmc_skeleton)
            return actor;
        error_format(err,
                     "character '%s' is no humanoid; `animd inspect` says what its model lacks",
                     actor->character->name);
        return NULL;
    }
    for (int i = 0; i < world->actors.count; i++) {
        const Actor *actor = world->actors.items[i];
        if (actor->started && actor->character->vmc_skeleton)
            return actor;
    }
    error_format(err, "no actor is a humanoid");
    return NULL;
}

static void send_frame(Destination *destination, World *world)
{
    Error err;
    const Actor *actor = find_actor(world, destination->target.actor, &err);
    if (!atomic_exchange(&destination->lacks_actor, !actor) && !actor)
        log_line(LOG_WARNING, "VMC to %s is waiting: %s", destination->text, err.message);
    OscWriter writer = {.send = send_bundle, .context = destination};
    vmc_write_frame(&writer, world, actor, world_scratch(world));
}

void vmc_send(const Session *session, bool idle)
{
    Vmc *vmc = session->settings->vmc;
    if (!vmc || strcmp(session->name, "main") != 0)
        return;
    World *world = session->world;
    int64_t interval = MAX(llround(world->definition->tick_rate / vmc->rate), 1);
    if (!idle && world->tick % interval)
        return;
    for (int i = 0; i < vmc->count; i++)
        send_frame(&vmc->destinations[i], world);
}
