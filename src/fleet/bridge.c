/* Shows a fleet as one daemon on a socket, so that the commands need only one kind of client. */
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "fleet/envelope.h"
#include "fleet/fleet.h"
#include "fleet/fleet_client.h"
#include "fleet/fleet_subscription.h"
#include "fleet/world_record.h"
#include "rpc/method.h"
#include "wire/framing.h"

enum { READ_SIZE = 64 << 10, MAX_REQUEST_LENGTH = 64 << 20 };

/* A process has one. */
static struct {
    FleetAddress address;
    NatsLink link;
    NatsQueue queue;
    FleetSubscription subscription;
    bool follows, runs;
    int socket;
    uv_thread_t thread;
} bridge;

static void deliver(void *context, MessageKind kind, Bytes message)
{
    (void)context;
    meeting_send(bridge.socket, kind, message);
}

static void pass_on(Bytes request)
{
    cJSON *parsed = json_parse(request, &(Error){0});
    if (strcmp(envelope_method(parsed), "subscribe") == 0 && !bridge.subscription.link) {
        bridge.subscription = (FleetSubscription){&bridge.link, &bridge.queue, .deliver = deliver};
        bridge.follows = fleet_subscription_start(&bridge.subscription, request);
    } else if (json_member(parsed, "id")) {
        Buffer reply = {0};
        fleet_client_call(&bridge.link, request, &reply, &(uint64_t){0});
        deliver(NULL, MESSAGE_TEXT, buffer_bytes(&reply));
        buffer_free(&reply);
    }
    cJSON_Delete(parsed);
}

/* Returns false once the client has hung up. */
static bool read_requests(Buffer *input)
{
    if (poll(&(struct pollfd){bridge.socket, POLLIN, 0}, 1, bridge.follows ? 0 : -1) <= 0)
        return true;
    ssize_t size = recv(bridge.socket, buffer_reserve(input, READ_SIZE), READ_SIZE, 0);
    if (size <= 0)
        return false;
    input->size += (size_t)size;
    Bytes rest = buffer_bytes(input), request;
    while (framing_take(&rest, &(size_t){0}, MAX_REQUEST_LENGTH, &request) == FRAMING_TEXT)
        pass_on(request);
    buffer_drop_front(input, input->size - rest.size);
    return true;
}

static void serve(void *context)
{
    (void)context;
    Buffer input = {0};
    while (read_requests(&input)) {
        if (bridge.follows)
            fleet_subscription_poll(&bridge.subscription);
        if (bridge.follows && bridge.link.has_error) {
            Buffer complaint = {0};
            envelope_write_error(&complaint, NULL, RPC_NOT_ALLOWED, bridge.link.error.message);
            deliver(NULL, MESSAGE_TEXT, buffer_bytes(&complaint));
            buffer_free(&complaint);
            bridge.follows = false;
        }
    }
    fleet_subscription_end(&bridge.subscription);
    buffer_free(&input);
    close(bridge.socket);
    nats_ReleaseThreadMemory();
}

static void dismantle(void)
{
    if (bridge.runs)
        uv_thread_join(&bridge.thread);
    links_close((NatsLink *[]){&bridge.link}, 1);
    queue_free(&bridge.queue);
}

bool fleet_bridge(const FleetAddress *address, MeetingConnect *connect, void *context, Error *err)
{
    bridge.address = *address;
    queue_init(&bridge.queue);
    bool is_linked = link_open(&bridge.link, &bridge.address, LINK_CLIENT, err);
    bridge.socket = is_linked ? meeting_open(connect, context, err) : -1;
    bridge.runs = bridge.socket >= 0 && (uv_thread_create(&bridge.thread, serve, NULL) == 0 ||
                                         FAIL(err, "the system refuses a thread"));
    /* After OpenSSL and libnats have registered theirs, so that this runs first. */
    atexit(dismantle);
    return bridge.runs;
}
