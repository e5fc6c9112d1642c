#include "server/doorman.h"

#include <sys/resource.h>

#include "server/connection.h"

enum { SPARE_DESCRIPTORS = 64, ROUND_MILLISECONDS = 50, FAREWELL_MILLISECONDS = 1000 };

/* Past the system's limit, libuv drops clients without a word, so a lower one is kept. */
static int connection_limit(const Limits *limits)
{
    struct rlimit limit = {1024, 1024};
    getrlimit(RLIMIT_NOFILE, &limit);
    int wanted = (int)limits->of[LIMIT_CONNECTIONS];
    struct rlimit raised = {MIN((rlim_t)wanted + 4 * (rlim_t)SPARE_DESCRIPTORS, limit.rlim_max),
                            limit.rlim_max};
    if (raised.rlim_cur > limit.rlim_cur && setrlimit(RLIMIT_NOFILE, &raised) == 0)
        limit = raised;
    int descriptors = (int)MIN(limit.rlim_cur, 1u << 20);
    return MIN(wanted, MAX(descriptors - SPARE_DESCRIPTORS, descriptors / 2));
}

void doorman_open(Doorman *doorman, uv_loop_t *loop, const Limits *limits, Traffic *traffic)
{
    *doorman = (Doorman){limits, traffic, .limit = connection_limit(limits)};
    uv_timer_init(loop, &doorman->rounds);
}

static void forget(const Stranger *stranger)
{
    Peer *peer = connection_peer(stranger->connection);
    peer->release(peer);
}

void doorman_close(Doorman *doorman)
{
    for (int i = 0; i < doorman->strangers.count; i++)
        forget(&doorman->strangers.items[i]);
    free(doorman->strangers.items);
    uv_close((uv_handle_t *)&doorman->rounds, NULL);
}

void doorman_note_refusal(Doorman *doorman, LogThrottle *throttle, const char *why)
{
    Error line;
    error_format(&line, "refused a client: %.500s", why);
    log_throttled(throttle, line.message);
    traffic_count(doorman->traffic, TRAFFIC_CLIENTS_REFUSED, 1);
}

bool doorman_has_room(Doorman *doorman, Error *err)
{
    static LogThrottle throttle;
    if (doorman->count < doorman->limit)
        return true;
    if (doorman->limit < doorman->limits->of[LIMIT_CONNECTIONS])
        error_format(err, "too many connections; raise the daemon's limit on open files");
    else
        limit_fail(doorman->limits, LIMIT_CONNECTIONS, err);
    doorman_note_refusal(doorman, &throttle, err->message);
    return false;
}

static void dismiss(Doorman *doorman, Connection *connection)
{
    static LogThrottle throttle;
    Error err;
    limit_fail(doorman->limits, LIMIT_HELLO_TIME, &err);
    doorman_note_refusal(doorman, &throttle, err.message);
    connection_end_input(connection, err.message);
}

static void make_round(uv_timer_t *timer)
{
    Doorman *doorman = CONTAINER_OF(timer, Doorman, rounds);
    int kept = 0;
    for (int i = 0; i < doorman->strangers.count; i++) {
        Stranger stranger = doorman->strangers.items[i];
        Standing standing = connection_standing(stranger.connection);
        if (standing == STANDING_SETTLED) {
            forget(&stranger);
            continue;
        }
        if (uv_now(timer->loop) >= stranger.deadline) {
            stranger.deadline = uv_now(timer->loop) + FAREWELL_MILLISECONDS;
            if (standing == STANDING_DISMISSED)
                connection_drop(stranger.connection);
            else
                dismiss(doorman, stranger.connection);
        }
        doorman->strangers.items[kept++] = stranger;
    }
    doorman->strangers.count = kept;
    if (!kept)
        uv_timer_stop(timer);
}

void doorman_watch(Doorman *doorman, Connection *connection)
{
    Peer *peer = connection_peer(connection);
    peer->retain(peer);
    uint64_t patience = (uint64_t)doorman->limits->of[LIMIT_HELLO_TIME];
    LIST_PUSH(doorman->strangers, (Stranger){connection, uv_now(doorman->rounds.loop) + patience});
    if (doorman->strangers.count == 1)
        uv_timer_start(&doorman->rounds, make_round, ROUND_MILLISECONDS, ROUND_MILLISECONDS);
}
