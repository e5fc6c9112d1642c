#include "base/limits.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "base/names.h"

#define KIB INT64_C(1024)
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)

typedef struct {
    const char *name; /* NULL ends a list */
    int64_t size;
} Unit;

/* Largest first. */
static const Unit COUNT[] = {{"", 1}, {0}};
static const Unit BYTES[] = {{"GiB", GIB}, {"MiB", MIB}, {"KiB", KIB}, {"B", 1}, {0}};
static const Unit TIME[] = {{"s", 1000}, {"ms", 1}, {0}};

static const struct {
    const char *name;
    const Unit *units;
    int64_t usual, least, most;
    const char *before, *after; /* the value, in a sentence */
} rules[LIMIT_COUNT] = {
    [LIMIT_MEMORY] = {"memory", BYTES, 0, 32 * MIB, 1048576 * GIB,
                      "the daemon is short of memory; its budget is", ""},
    [LIMIT_CONNECTIONS] = {"connections", COUNT, 10000, 1, 1000000,
                           "too many connections: there can be at most", ""},
    [LIMIT_HELLO_TIME] = {"hello-time", TIME, 5000, 10, 3600000,
                          "a client must present its token within", ""},
    [LIMIT_MESSAGE] = {"message", BYTES, 16 * MIB, KIB, GIB, "a message can be at most", " long"},
    [LIMIT_NESTING] = {"nesting", COUNT, 256, 4, 256, "a message can be nested at most", " deep"},
    [LIMIT_BATCH] = {"batch", COUNT, 250000, 1, 10000000, "a batch can hold at most", " requests"},
    [LIMIT_INPUT] = {"input", BYTES, 4 * MIB, KIB, GIB, "reading from a client pauses while",
                     " of its requests wait"},
    [LIMIT_OUTPUT] = {"output", BYTES, 64 * MIB, MIB, 16 * GIB, "a client can leave at most",
                      " unread"},
    [LIMIT_SUBSCRIPTIONS] = {"subscriptions", COUNT, 256, 1, 65536, "a client can have at most",
                             " subscriptions to a world"},
    [LIMIT_STEP] = {"step", COUNT, 100000000, 1, 1000000000000, "a step can be at most", " ticks"},
    [LIMIT_INPUT_AHEAD] = {"input-ahead", TIME, 3600000, 1000, 1000000000000,
                           "an input can wait for at most", " of its time"},
    [LIMIT_WORLDS] = {"worlds", COUNT, 4096, 1, 1000000, "a daemon can have at most", " worlds"},
    [LIMIT_ACTORS] = {"actors", COUNT, 250000, 1, 100000000, "a world can have at most", " actors"},
    [LIMIT_JOINTS] = {"joints", COUNT, 4096, 1, 4096, "a character can have at most", " joints"},
    [LIMIT_PARTICLES] = {"particles", COUNT, 32000000, 1, 2000000000, "a world can have at most",
                         " particles"},
    [LIMIT_SNAPSHOTS] = {"snapshots", COUNT, 256, 1, 1000000, "a world can keep at most",
                         " snapshots"},
    [LIMIT_HISTORY] = {"history", COUNT, 10000000, 1, 2000000000,
                       "a world's history can have at most", " actor-ticks"},
    [LIMIT_EVENTS] = {"events", COUNT, 1000000, 1, 100000000, "a world can have at most",
                      " events and timers waiting"},
    [LIMIT_EVENT_DATA] = {"event-data", BYTES, 64 * MIB, KIB, 16 * GIB,
                          "a world's waiting events and timers can hold at most", ""},
    [LIMIT_VARS] = {"vars", BYTES, 16 * MIB, KIB, GIB,
                    "one actor's or world's vars, or one event's data, can hold at most", ""},
    [LIMIT_FILE] = {"file", BYTES, GIB, KIB, 2 * GIB, "a file can be at most", " long"},
    [LIMIT_LUA_MEMORY] = {"lua-memory", BYTES, 512 * MIB, 4 * MIB, 1024 * GIB,
                          "a world's script can use at most", " of memory"},
    [LIMIT_CALLBACK_TIME] = {"callback-time", TIME, 200, 10, 3600000,
                             "a script's code can run for at most", " at a time"},
    [LIMIT_TICK_TIME] = {"tick-time", TIME, 1000, 50, 18000000,
                         "the callbacks of one tick can run for at most", " in all"},
    [LIMIT_LOAD_TIME] = {"load-time", TIME, 60000, 100, 3600000,
                         "loading or starting a world can take at most", ""},
    [LIMIT_VIEWS] = {"views", COUNT, 4096, 1, 1000000, "a world can have at most", " views"},
    [LIMIT_PLAYER_CONNECTIONS] = {"player-connections", COUNT, 16, 1, 1000000,
                                  "a view can have at most", " connections"},
    [LIMIT_PLAYER_MESSAGE] = {"player-message", BYTES, 64 * KIB, KIB, GIB,
                              "a player's message can be at most", " long"},
    [LIMIT_PLAYER_BATCH] = {"player-batch", COUNT, 64, 1, 10000000,
                            "a player's batch can hold at most", " requests"},
    [LIMIT_PLAYER_OUTPUT] = {"player-output", BYTES, 16 * MIB, MIB, 16 * GIB,
                             "a player can leave at most", " unread"},
    [LIMIT_PLAYER_SUBSCRIPTIONS] = {"player-subscriptions", COUNT, 16, 1, 65536,
                                    "a player's connection can have at most", " subscriptions"},
};

typedef struct {
    char text[32];
} Amount;

static Amount spell(ResourceLimit limit, int64_t value, const char *space)
{
    const Unit *unit = rules[limit].units;
    if (limit == LIMIT_MEMORY && !value)
        return (Amount){"auto"};
    while (value % unit->size)
        unit++;
    Amount amount;
    snprintf(amount.text, sizeof amount.text, "%" PRId64 "%s%s", value / unit->size,
             *unit->name ? space : "", unit->name);
    return amount;
}

Limits limits_default(void)
{
    Limits limits = {0};
    for (int i = 0; i < LIMIT_COUNT; i++)
        limits.of[i] = rules[i].usual;
    return limits;
}

/* The limit that also bounds it for a player, which may be itself. */
static ResourceLimit for_player(ResourceLimit limit)
{
    switch (limit) {
    case LIMIT_MESSAGE:
    case LIMIT_INPUT:
        return LIMIT_PLAYER_MESSAGE;
    case LIMIT_BATCH:
        return LIMIT_PLAYER_BATCH;
    case LIMIT_OUTPUT:
        return LIMIT_PLAYER_OUTPUT;
    case LIMIT_SUBSCRIPTIONS:
        return LIMIT_PLAYER_SUBSCRIPTIONS;
    default:
        return limit;
    }
}

Limits limits_for_player(const Limits *limits)
{
    Limits lowered = {.of_player = true};
    for (ResourceLimit limit = 0; limit < LIMIT_COUNT; limit++)
        lowered.of[limit] = MIN(limits->of[limit], limits->of[for_player(limit)]);
    return lowered;
}

/* -1 if it is no amount. Bytes may go without their unit, but a bare time would be a guess. */
static int64_t read_amount(const char *text, const Unit *units)
{
    size_t digits = strspn(text, "0123456789");
    const char *suffix = text + digits + (text[digits] == ' ');
    if (!digits || digits > 15)
        return -1;
    int64_t number = strtoll(text, NULL, 10);
    if (!*suffix && units != TIME)
        return number;
    for (const Unit *unit = units; unit->name; unit++) {
        if (strcasecmp(suffix, unit->name) == 0 && number <= INT64_MAX / unit->size)
            return number * unit->size;
    }
    return -1;
}

bool limits_set(Limits *limits, const char *assignment, Error *err)
{
    const char *equals = strchr(assignment, '='), *names[LIMIT_COUNT];
    if (!equals)
        return FAIL(err, "a limit is set as NAME=VALUE, such as actors=1000, not '%s'", assignment);
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)(equals - assignment), assignment);
    for (ResourceLimit limit = 0; limit < LIMIT_COUNT; limit++) {
        names[limit] = rules[limit].name;
        if (strcmp(name, rules[limit].name) != 0)
            continue;
        bool is_auto = limit == LIMIT_MEMORY && strcmp(equals + 1, "auto") == 0;
        int64_t value = is_auto ? 0 : read_amount(equals + 1, rules[limit].units);
        if (!is_auto && (value < rules[limit].least || value > rules[limit].most))
            return FAIL(err, "the limit '%s' must be from %s to %s, not '%s'", name,
                        spell(limit, rules[limit].least, "").text,
                        spell(limit, rules[limit].most, "").text, equals + 1);
        /* Whoever allows longer callbacks means the ticks that hold them to be longer too. */
        int64_t *tick = &limits->of[LIMIT_TICK_TIME], usual = rules[LIMIT_TICK_TIME].usual;
        if (limit == LIMIT_CALLBACK_TIME && *tick == usual)
            *tick = MAX(usual, value * usual / rules[limit].usual);
        limits->of[limit] = value;
        return true;
    }
    return names_report(names, LIMIT_COUNT, "limit", name, err);
}

void limits_describe(const Limits *limits, Buffer *out)
{
    for (ResourceLimit limit = 0; limit < LIMIT_COUNT; limit++)
        buffer_add_format(out, "%s=%s\n", rules[limit].name,
                          spell(limit, limits->of[limit], "").text);
}

bool limit_fail(const Limits *limits, ResourceLimit limit, Error *err)
{
    if (limits->of_player && limits->of[limit] == limits->of[for_player(limit)])
        limit = for_player(limit);
    return FAIL(err, "%s %s%s (--limit %s)", rules[limit].before,
                spell(limit, limits->of[limit], " ").text, rules[limit].after, rules[limit].name);
}
