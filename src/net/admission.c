#include "net/admission.h"

#include <sys/resource.h>

#include "net/connection.h"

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

void admission_open(Admission *admission, uv_loop_t *loop, const Limits *limits, Traffic *traffic)
{
    *admission = (Admission){limits, traffic, .limit = connection_limit(limits)};
    uv_timer_init(loop, &admission->rounds);
}

static void forget(const UnauthenticatedClient *unauthenticated)
{
    Peer *peer = connection_peer(unauthenticated->connection);
    peer->release(peer);
}

void admission_close(Admission *admission)
{
    for (int i = 0; i < admission->unauthenticated_clients.count; i++)
        forget(&admission->unauthenticated_clients.items[i]);
    free(admission->unauthenticated_clients.items);
    uv_close((uv_handle_t *)&admission->rounds, NULL);
}

void admission_note_refusal(Admission *admission, LogThrottle *throttle, const char *why)
{
    Error line;
    error_format(&line, "refused a client: %.500s", why);
    log_throttled(throttle, line.message);
    traffic_count(admission->traffic, TRAFFIC_CLIENTS_REFUSED, 1);
}

bool admission_has_room(Admission *admission, Error *err)
{
    static LogThrottle throttle;
    if (admission->count < admission->limit)
        return true;
    if (admission->limit < admission->limits->of[LIMIT_CONNECTIONS])
        error_format(err, "too many connections; raise the daemon's limit on open files");
    else
        limit_fail(admission->limits, LIMIT_CONNECTIONS, err);
    admission_note_refusal(admission, &throttle, err->message);
    return false;
}

static void dismiss(Admission *admission, Connection *connection)
{
    static LogThrottle throttle;
    Error err;
    limit_fail(admission->limits, LIMIT_HELLO_TIME, &err);
    admission_note_refusal(admission, &throttle, err.message);
    connection_end_input(connection, err.message);
}

static void make_round(uv_timer_t *timer)
{
    Admission *admission = CONTAINER_OF(timer, Admission, rounds);
    int kept = 0;
    for (int i = 0; i < admission->unauthenticated_clients.count; i++) {
        UnauthenticatedClient unauthenticated = admission->unauthenticated_clients.items[i];
        AuthState auth_state = connection_auth_state(unauthenticated.connection);
        if (auth_state == AUTH_DONE) {
            forget(&unauthenticated);
            continue;
        }
        if (uv_now(timer->loop) >= unauthenticated.deadline) {
            unauthenticated.deadline = uv_now(timer->loop) + FAREWELL_MILLISECONDS;
            if (auth_state == AUTH_REJECTED)
                connection_drop(unauthenticated.connection);
            else
                dismiss(admission, unauthenticated.connection);
        }
        admission->unauthenticated_clients.items[kept++] = unauthenticated;
    }
    admission->unauthenticated_clients.count = kept;
    if (!kept)
        uv_timer_stop(timer);
}

void admission_watch(Admission *admission, Connection *connection)
{
    Peer *peer = connection_peer(connection);
    peer->retain(peer);
    uint64_t patience = (uint64_t)admission->limits->of[LIMIT_HELLO_TIME];
    LIST_PUSH(admission->unauthenticated_clients,
              (UnauthenticatedClient){connection, uv_now(admission->rounds.loop) + patience});
    if (admission->unauthenticated_clients.count == 1)
        uv_timer_start(&admission->rounds, make_round, ROUND_MILLISECONDS, ROUND_MILLISECONDS);
}
