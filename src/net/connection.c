#include "net/connection.h"

#include <assert.h>
#include <string.h>

#include "net/connection_private.h"
#include "os/log.h"

enum {
    MAX_UNAUTHENTICATED_INPUT = 16 << 10,
    AUTH_POLL_MILLISECONDS = 50,
    AUTH_GRACE_MILLISECONDS = 1000,
};

/* A kind of entry in the input queue, so that an error follows the replies to earlier messages. */
enum { ERROR_ENTRY = 0xff };

static void retain(Peer *peer)
{
    atomic_fetch_add(&of_peer(peer)->references, 1);
}

static void release(Peer *peer)
{
    Connection *connection = of_peer(peer);
    if (atomic_fetch_sub(&connection->references, 1) > 1)
        return;
    access_leave(peer->access, &connection->player);
    pacer_free(peer->pacer);
    memory_account_close(&connection->memory);
    requests_free(&connection->requests);
    print_queue_free(&connection->printer);
    outbox_free(&connection->outbox);
    buffer_free(&connection->taken);
    buffer_free(&connection->input);
    buffer_free(&connection->output);
    uv_mutex_destroy(&connection->lock);
    free(connection);
}

void connection_notify(Connection *connection)
{
    if (connection->notified || connection->closed)
        return;
    ConnectionSet *connections = connection->connections;
    connection->notified = true;
    retain(&connection->peer);
    uv_mutex_lock(&connections->lock);
    LIST_PUSH(connections->pending, connection);
    uv_mutex_unlock(&connections->lock);
    uv_async_send(&connections->wake);
}

/* One wrong token ends the connection, so that each guess costs a new one. */
static void admit(Peer *peer, AccessRole role)
{
    static LogThrottle throttle;
    Connection *connection = of_peer(peer);
    uv_mutex_lock(&connection->lock);
    connection->rejected |= role == ACCESS_NONE;
    connection->input_ended |= connection->rejected;
    connection->admitted = !connection->rejected;
    peer->role = connection->rejected ? ACCESS_NONE : role;
    if (role == ACCESS_PLAYER)
        peer->limits = &connection->connections->player_limits;
    connection_notify(connection);
    connection->memory.controls = peer->role == ACCESS_CONTROL;
    uv_mutex_unlock(&connection->lock);
    if (role == ACCESS_NONE)
        admission_note_refusal(&connection->connections->admission, &throttle,
                               "its token is wrong");
}

static void dismiss(Player *player)
{
    Connection *connection = CONTAINER_OF(player, Connection, player);
    uv_mutex_lock(&connection->lock);
    connection->input_ended = true;
    connection_notify(connection);
    uv_mutex_unlock(&connection->lock);
}

/* Returns false if there is no input, and the job must then end. */
static bool take_input(Connection *connection)
{
    uv_mutex_lock(&connection->lock);
    bool was_busy = connection->input.size >= limit_of(connection, LIMIT_INPUT);
    swap_in(&connection->taken, &connection->input);
    connection->unread = buffer_bytes(&connection->taken);
    connection_note_held(connection);
    bool working = connection->working = connection->unread.size && !connection->dropped;
    if (was_busy || (!working && connection->input_ended))
        connection_notify(connection);
    if (!working)
        connection->unread.size = 0;
    uv_mutex_unlock(&connection->lock);
    return working;
}

static void begin_message(Connection *connection)
{
    uint8_t kind = 0;
    uint32_t size = 0;
    Bytes *unread = &connection->unread;
    bytes_take(unread, &kind, sizeof kind);
    bytes_take(unread, &size, sizeof size);
    connection->in_message = kind != ERROR_ENTRY;
    if (connection->in_message)
        rpc_message_begin(&connection->requests.message, &connection->peer, kind,
                          (Bytes){unread->data, size});
    else
        rpc_send_error(&connection->peer, RPC_INVALID_REQUEST, (const char *)unread->data);
    *unread = (Bytes){unread->data + size, unread->size - size};
}

static void work(Job *job)
{
    Connection *connection = CONTAINER_OF(job, Connection, requests.waiter.job);
    if (!connection_keep_pace(connection))
        return;
    uint64_t slice_end = clock_now() + SLICE_NANOSECONDS;
    do {
        if (!connection->in_message) {
            if (!connection->unread.size && !take_input(connection)) {
                release(&connection->peer);
                return;
            }
            begin_message(connection);
        }
        if (connection->in_message && !connection_answer(connection, slice_end))
            return;
        connection->in_message = false;
    } while (clock_now() < slice_end);
    job->cost = SLICE_NANOSECONDS;
    threads_post(connection->connections->threads, job);
}

/* A client without a role is told so at its deadline, and dropped if it is still there at the next.
 * Returns whether it needs checking again. */
static bool check_auth_deadline(Connection *connection, uint64_t now)
{
    static LogThrottle throttle;
    uv_mutex_lock(&connection->lock);
    bool waiting = !connection->admitted && !connection->closed;
    bool expired = waiting && now >= connection->auth_deadline;
    bool was_told = connection->input_ended;
    if (expired && was_told) {
        connection->dropped = true;
        connection_notify(connection);
    }
    uv_mutex_unlock(&connection->lock);
    if (expired)
        connection->auth_deadline = now + AUTH_GRACE_MILLISECONDS;
    if (expired && !was_told) {
        Error err;
        limit_fail(connection->connections->limits, LIMIT_HELLO_TIME, &err);
        admission_note_refusal(&connection->connections->admission, &throttle, err.message);
        connection_end_input(connection, err.message);
    }
    return waiting;
}

static void on_auth_timer(uv_timer_t *timer)
{
    ConnectionSet *connections = CONTAINER_OF(timer, ConnectionSet, auth_timer);
    int kept = 0;
    for (int i = 0; i < connections->unauthenticated.count; i++) {
        Connection *connection = connections->unauthenticated.items[i];
        if (check_auth_deadline(connection, uv_now(timer->loop)))
            connections->unauthenticated.items[kept++] = connection;
        else
            release(&connection->peer);
    }
    connections->unauthenticated.count = kept;
    if (!kept)
        uv_timer_stop(timer);
}

static void start_auth_deadline(Connection *connection)
{
    ConnectionSet *connections = connection->connections;
    uv_timer_t *timer = &connections->auth_timer;
    connection->auth_deadline = uv_now(timer->loop) + limit_of(connection, LIMIT_HELLO_TIME);
    retain(&connection->peer);
    LIST_PUSH(connections->unauthenticated, connection);
    if (connections->unauthenticated.count == 1)
        uv_timer_start(timer, on_auth_timer, AUTH_POLL_MILLISECONDS, AUTH_POLL_MILLISECONDS);
}

Connection *connection_open(ConnectionSet *connections, AccessRole role,
                            void (*on_ready)(void *transport), void *transport)
{
    assert(is_loop_thread(connections));
    Connection *connection = memory_new(sizeof *connection);
    connection->peer = (Peer){.retain = retain,
                              .release = release,
                              .admit = admit,
                              .access = connections->access,
                              .limits = connections->limits,
                              .traffic = &connections->traffic,
                              .role = role};
    connection->peer.pacer = pacer_new();
    connection->peer.player = &connection->player;
    connection->player.dismiss = dismiss;
    connection->admitted = role != ACCESS_NONE;
    connection->descriptor = -1;
    connection->connections = connections;
    connection->on_ready = on_ready;
    connection->transport = transport;
    connection->requests = (RequestRunner){
        .waiter.job.run = work, .registry = connections->registry, .threads = connections->threads};
    atomic_init(&connection->references, 1);
    uv_mutex_init(&connection->lock);
    connection_open_output(connection);
    log_line(LOG_DEBUG, "a client connected, with the role %s", role_name(role));
    if (role == ACCESS_NONE)
        start_auth_deadline(connection);
    return connection;
}

void connection_present_token(Connection *connection, const char *token)
{
    Error err;
    if (!peer_present_token(&connection->peer, token, &err))
        rpc_send_error(&connection->peer, RPC_NOT_ALLOWED, err.message);
}

const Limits *connection_limits(Connection *connection)
{
    uv_mutex_lock(&connection->lock);
    const Limits *limits = connection->peer.limits;
    uv_mutex_unlock(&connection->lock);
    return limits;
}

void connection_use_socket(Connection *connection, int descriptor)
{
    uv_mutex_lock(&connection->lock);
    connection->descriptor = descriptor;
    uv_mutex_unlock(&connection->lock);
}

void connection_close(Connection *connection)
{
    assert(is_loop_thread(connection->connections));
    outbox_close(&connection->outbox);
    uv_mutex_lock(&connection->lock);
    connection->closed = true;
    connection->descriptor = -1; /* its number will go to another client */
    connection->requests.has_gone = true;
    connection->writing = connection->spare = connection->unfinished = 0;
    buffer_free(&connection->output);
    connection_note_held(connection);
    uv_mutex_unlock(&connection->lock);
    connection->transport = NULL;
    connection->player.has_closed = true;
    log_line(LOG_DEBUG, "a client left, after sending %zu bytes", connection->received);
    release(&connection->peer);
}

static void queue_input(Connection *connection, uint8_t kind, Bytes message)
{
    assert(is_loop_thread(connection->connections));
    if (connection->connections->closing)
        return;
    uv_mutex_lock(&connection->lock);
    if (connection->is_shed) {
        uv_mutex_unlock(&connection->lock);
        return;
    }
    buffer_add_byte(&connection->input, kind);
    buffer_add_u32(&connection->input, (uint32_t)message.size);
    buffer_add(&connection->input, message.data, message.size);
    bool was_idle = !connection->working;
    connection->working = true;
    uv_mutex_unlock(&connection->lock);
    if (was_idle) {
        retain(&connection->peer);
        threads_post(connection->connections->threads, &connection->requests.waiter.job);
    }
}

void connection_receive(Connection *connection, MessageKind kind, Bytes message)
{
    connection->received += message.size + 1;
    traffic_count(connection->peer.traffic, TRAFFIC_MESSAGES_RECEIVED, 1);
    traffic_count(connection->peer.traffic, TRAFFIC_BYTES_RECEIVED, message.size);
    queue_input(connection, (uint8_t)kind, message);
}

void connection_end_input(Connection *connection, const char *error)
{
    assert(is_loop_thread(connection->connections));
    if (error)
        queue_input(connection, ERROR_ENTRY, (Bytes){(const uint8_t *)error, strlen(error) + 1});
    uv_mutex_lock(&connection->lock);
    connection->input_ended = true;
    connection->requests.has_closed_its_side = true;
    connection_notify(connection);
    uv_mutex_unlock(&connection->lock);
}

bool connection_is_busy(Connection *connection, size_t unfinished)
{
    uv_mutex_lock(&connection->lock);
    connection->unfinished = unfinished;
    connection_note_held(connection);
    size_t held = unfinished + connection->input.size;
    bool busy =
        connection->input.size >= limit_of(connection, LIMIT_INPUT) || connection->input_ended ||
        (!connection->admitted && connection->received + unfinished > MAX_UNAUTHENTICATED_INPUT);
    uv_mutex_unlock(&connection->lock);
    /* Its buffers double, and a finished message is copied once. */
    bool has_grown = held > MAX(connection->input_checked / 2 * 3, (size_t)UNCHECKED_QUEUE);
    if (has_grown)
        memory_make_room_or_shed(&connection->memory, 2 * held);
    connection->input_checked = has_grown ? held : MIN(connection->input_checked, held);
    return busy;
}

ConnectionState connection_state(Connection *connection)
{
    assert(is_loop_thread(connection->connections));
    uv_mutex_lock(&connection->lock);
    bool finished =
        (connection->input_ended || connection->connections->closing) && !connection->working;
    /* In the order in which a reply passes through them. */
    if (finished) {
        uv_mutex_unlock(&connection->lock);
        finished = outbox_is_empty(&connection->outbox) && !connection->printer.size;
        uv_mutex_lock(&connection->lock);
    }
    finished &= !connection->output.size && !connection->writing;
    ConnectionState state = connection->dropped ? CONNECTION_DROPPED
                            : finished          ? CONNECTION_FINISHED
                                                : CONNECTION_OPEN;
    uv_mutex_unlock(&connection->lock);
    return state;
}

void connections_flush(ConnectionSet *connections)
{
    assert(is_loop_thread(connections));
    uv_mutex_lock(&connections->lock);
    for (int i = 0; i < connections->pending.count; i++)
        LIST_PUSH(connections->dispatching, connections->pending.items[i]);
    connections->pending.count = 0;
    uv_mutex_unlock(&connections->lock);
    for (int i = 0; i < connections->dispatching.count; i++) {
        Connection *connection = connections->dispatching.items[i];
        uv_mutex_lock(&connection->lock);
        connection->notified = false;
        uv_mutex_unlock(&connection->lock);
        if (connection->transport)
            connection->on_ready(connection->transport);
        release(&connection->peer);
    }
    connections->dispatching.count = 0;
}

static void on_wake(uv_async_t *wake)
{
    connections_flush(CONTAINER_OF(wake, ConnectionSet, wake));
}

void connections_open(ConnectionSet *connections, uv_loop_t *loop, Threads *threads, Access *access,
                      const Limits *limits)
{
    *connections = (ConnectionSet){.threads = threads, .access = access, .limits = limits};
    connections->player_limits = limits_for_player(limits);
    admission_init(&connections->admission, limits, &connections->traffic);
    connections->loop_thread = uv_thread_self();
    uv_timer_init(loop, &connections->auth_timer);
    uv_mutex_init(&connections->lock);
    uv_async_init(loop, &connections->wake, on_wake);
}

void connections_close(ConnectionSet *connections)
{
    connections_flush(connections);
    for (int i = 0; i < connections->unauthenticated.count; i++)
        release(&connections->unauthenticated.items[i]->peer);
    free(connections->unauthenticated.items);
    uv_close((uv_handle_t *)&connections->auth_timer, NULL);
    uv_close((uv_handle_t *)&connections->wake, NULL);
    uv_mutex_destroy(&connections->lock);
    free(connections->pending.items);
    free(connections->dispatching.items);
}
