/* A connection's way out: through the outbox and the print queue to the transport. */
#include <assert.h>

#include "net/connection.h"
#include "net/connection_private.h"
#include "os/log.h"
#include "os/sockets.h"
#include "wire/framing.h"

enum {
    MAX_DIRECT_WRITE = 64 << 10,
    MAX_UNPRINTED = 1 << 20, /* bytes of its own frames that a client may step ahead of */
};

/* Whose request this thread is running. */
static _Thread_local Connection *answering;

/* Before the output is written, so that a client never has bytes that the metrics lack. */
static void count_output(Connection *connection)
{
    size_t size = connection->output.size;
    traffic_count(connection->peer.traffic, TRAFFIC_BYTES_SENT,
                  size - MIN(size, connection->counted));
    connection->counted = size;
}

/* Needs the connection's mutex. What is left, and any error, is for the transport to deal with. */
static void write_directly(Connection *connection)
{
    Buffer *out = &connection->output;
    if (connection->descriptor < 0 || connection->writing || connection->dropped || !out->size ||
        out->size > MAX_DIRECT_WRITE)
        return;
    count_output(connection);
    size_t sent = socket_try_send(connection->descriptor, buffer_bytes(out));
    if (!sent)
        return;
    buffer_drop_front(out, sent);
    connection->counted = out->size;
    connection->is_torn = out->size != 0;
}

static void overflow(Connection *connection)
{
    static LogThrottle throttle;
    connection->dropped = true;
    connection->requests.has_gone = true;
    traffic_count(connection->peer.traffic, TRAFFIC_CLIENTS_DROPPED, 1);
    log_throttled(&throttle,
                  "disconnected a client that does not read what it is sent (--limit output)");
}

/* Needs the connection's mutex. It leaves out frames that are yet to be printed. */
static size_t unsent_size(const Connection *connection)
{
    return connection->output.size + connection->writing + outbox_size(&connection->outbox) +
           connection->printer.size;
}

void connection_note_held(Connection *connection)
{
    size_t spare = connection->output.capacity - connection->output.size + connection->spare;
    memory_account_set(&connection->memory, HELD_OUTPUT,
                       unsent_size(connection) + connection->printer.frames_size + spare);
    memory_account_set(&connection->memory, HELD_INPUT,
                       connection->unfinished + connection->input.capacity +
                           connection->taken.capacity);
}

/* A client that is reading is told why. */
static void shed(MemoryAccount *account)
{
    Connection *connection = CONTAINER_OF(account, Connection, memory);
    Error why;
    memory_fail(&why);
    error_prepend(&why, "disconnected, as the client that holds most: ");
    uv_mutex_lock(&connection->lock);
    connection->is_shed = connection->input_ended = true;
    connection->dropped |= connection->is_torn || connection->writing > UNCHECKED_QUEUE;
    connection->requests.has_gone = true;
    buffer_free(&connection->input);
    buffer_free(&connection->output);
    rpc_write_error(&connection->output, RPC_WRONG_STATE, why.message);
    buffer_add_byte(&connection->output, '\n');
    connection_note_held(connection);
    connection_notify(connection);
    uv_mutex_unlock(&connection->lock);
}

static bool has_ended(const Connection *connection)
{
    return connection->closed || connection->dropped || connection->is_shed;
}

/* Needs the connection's mutex, and may let go of it for a while. */
static void add_output(Connection *connection, const OutboxMessage *message)
{
    Bytes head = message->head, body = message->body;
    Buffer *out = &connection->output;
    size_t needed = out->size + head.size + body.size;
    if (!has_ended(connection) && needed > MAX(out->capacity, (size_t)UNCHECKED_QUEUE)) {
        size_t growth = MAX(out->capacity, needed - out->capacity);
        uv_mutex_unlock(&connection->lock);
        memory_make_room_or_shed(&connection->memory, growth);
        uv_mutex_lock(&connection->lock);
    }
    if (!has_ended(connection) &&
        out->size + connection->writing > limit_of(connection, LIMIT_OUTPUT))
        overflow(connection);
    if (has_ended(connection))
        return;
    if (message->kind == MESSAGE_BINARY)
        framing_add_binary_prefix(out, head.size + body.size);
    buffer_add(out, head.data, head.size);
    buffer_add(out, body.data, body.size);
    if (message->kind == MESSAGE_TEXT)
        buffer_add_byte(out, '\n');
}

static void deliver(PrintQueue *printer, const OutboxMessage *message)
{
    Connection *connection = CONTAINER_OF(printer, Connection, printer);
    uv_mutex_lock(&connection->lock);
    if (message)
        add_output(connection, message);
    connection_note_held(connection);
    bool is_for_job = connection == answering && !connection->dropped &&
                      connection->output.size <= MAX_DIRECT_WRITE;
    if (message ? !is_for_job : connection->input_ended)
        connection_notify(connection);
    uv_mutex_unlock(&connection->lock);
}

static void pass_to_printer(Outbox *outbox, const OutboxMessage *message)
{
    print_queue_send(&CONTAINER_OF(outbox, Connection, outbox)->printer, message);
}

static void send_held(Peer *peer, const Hold *hold, MessageKind kind, Bytes head, Bytes body)
{
    Connection *connection = of_peer(peer);
    if (outbox_size(&connection->outbox) > limit_of(connection, LIMIT_OUTPUT)) {
        outbox_close(&connection->outbox);
        uv_mutex_lock(&connection->lock);
        overflow(connection);
        connection_notify(connection);
        uv_mutex_unlock(&connection->lock);
    }
    outbox_send(&connection->outbox, hold, &(OutboxMessage){kind, head, .body = body});
}

static void send_message(Peer *peer, MessageKind kind, Bytes head, Bytes body)
{
    send_held(peer, NULL, kind, head, body);
}

static void send_json(Peer *peer, Bytes head, JsonFrame *frame)
{
    Connection *connection = of_peer(peer);
    print_queue_expect(&connection->printer, frame);
    outbox_send(&connection->outbox, NULL,
                &(OutboxMessage){MESSAGE_UNPRINTED, head,
                                 .address = {(const uint8_t *)&frame, sizeof(JsonFrame *)}});
}

static size_t backlog(Peer *peer)
{
    Connection *connection = of_peer(peer);
    uv_mutex_lock(&connection->lock);
    size_t size = unsent_size(connection);
    connection_note_held(connection);
    uv_mutex_unlock(&connection->lock);
    return size;
}

static size_t unprinted(Peer *peer)
{
    return of_peer(peer)->printer.frames_size;
}

static bool is_closed(Peer *peer)
{
    Connection *connection = of_peer(peer);
    uv_mutex_lock(&connection->lock);
    bool closed = has_ended(connection);
    uv_mutex_unlock(&connection->lock);
    return closed;
}

bool connection_answer(Connection *connection, uint64_t slice_end)
{
    bool is_last = !connection->unread.size;
    /* A job that waits may go on, and end, on another thread. */
    connection->peer.retain(&connection->peer);
    answering = connection;
    bool is_done = requests_continue(&connection->requests, slice_end);
    answering = NULL;
    uv_mutex_lock(&connection->lock);
    if (is_done && is_last && !connection->input.size)
        write_directly(connection);
    if (connection->output.size)
        connection_notify(connection);
    uv_mutex_unlock(&connection->lock);
    connection->peer.release(&connection->peer);
    return is_done;
}

bool connection_keep_pace(Connection *connection)
{
    RequestRunner *requests = &connection->requests;
    if (!requests->has_stepped || requests->waiter.granted)
        return true;
    requests->has_stepped = false;
    return connection->printer.frames_size < MAX_UNPRINTED ||
           print_queue_await(&connection->printer, &requests->waiter.job);
}

void connection_take_output(Connection *connection, Buffer *spent)
{
    assert(is_loop_thread(connection->connections));
    uv_mutex_lock(&connection->lock);
    connection->writing = 0;
    write_directly(connection);
    count_output(connection);
    connection->counted = 0;
    swap_in(spent, &connection->output);
    connection->writing = spent->size;
    connection->is_torn = false;
    connection->spare = spent->capacity - spent->size;
    connection_note_held(connection);
    uv_mutex_unlock(&connection->lock);
}

bool connection_is_shed(Connection *connection)
{
    uv_mutex_lock(&connection->lock);
    bool is_shed = connection->is_shed;
    uv_mutex_unlock(&connection->lock);
    return is_shed;
}

void connection_open_output(Connection *connection)
{
    Peer *peer = &connection->peer;
    peer->send = send_message;
    peer->send_held = send_held;
    peer->send_json = send_json;
    peer->backlog = backlog;
    peer->unprinted = unprinted;
    peer->is_closed = is_closed;
    peer->memory = &connection->memory;
    outbox_init(&connection->outbox, peer, pass_to_printer);
    print_queue_init(&connection->printer, peer, connection->connections->threads, deliver);
    connection->memory.shed = shed;
    connection->memory.controls = peer->role == ACCESS_CONTROL;
    memory_account_open(&connection->memory);
}
