#include "cli/fleet_transport.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>

#include "cli/fleet_client.h"
#include "cli/fleet_subscription.h"
#include "fleet/envelope.h"
#include "rpc/method.h"

typedef struct {
    Transport transport;
    FleetAddress address;
    NatsLink link;
    RequestTag tag;
    NatsQueue queue;
    FleetSubscription subscription;
    bool subscribed;
} FleetTransport;

static void route_request(FleetTransport *self, Bytes request)
{
    cJSON *parsed = json_parse(request, &(Error){0});
    if (strcmp(envelope_method(parsed), "subscribe") == 0 && !self->subscription.link) {
        self->subscription =
            (FleetSubscription){&self->link, &self->queue, .transport = &self->transport};
        self->subscribed = fleet_subscription_start(&self->subscription, request);
    } else if (json_member(parsed, "id")) {
        Buffer reply = {0};
        fleet_client_call(&self->link, &self->tag, request, &reply, &(uint64_t){0});
        transport_deliver(&self->transport, FRAMING_TEXT, buffer_bytes(&reply));
        buffer_free(&reply);
    }
    cJSON_Delete(parsed);
}

static void send_requests(FleetTransport *self)
{
    Buffer *outgoing = &self->transport.outgoing;
    for (Bytes rest = buffer_bytes(outgoing), request; rest.size;) {
        Framing framing = framing_take(&rest, &(size_t){0}, SIZE_MAX, &request);
        assert(framing == FRAMING_TEXT);
        route_request(self, request);
    }
    outgoing->size = 0;
}

static void poll_subscription(FleetTransport *self)
{
    fleet_subscription_poll(&self->subscription);
    if (!self->link.has_error)
        return;
    Buffer error = {0};
    envelope_write_error(&error, NULL, RPC_NOT_ALLOWED, self->link.error.message);
    transport_deliver(&self->transport, FRAMING_TEXT, buffer_bytes(&error));
    buffer_free(&error);
    self->subscribed = false;
}

/* It never fails: libnats reconnects by itself, and a failed request gets an error reply. */
static bool fleet_wait(Transport *transport, int timeout, Error *err)
{
    (void)err;
    FleetTransport *self = (FleetTransport *)transport;
    if (transport->outgoing.size)
        send_requests(self);
    else if (self->subscribed)
        poll_subscription(self);
    else
        nats_Sleep(timeout);
    return true;
}

static void fleet_free(Transport *transport)
{
    FleetTransport *self = (FleetTransport *)transport;
    fleet_subscription_end(&self->subscription);
    queue_close(&self->queue);
    links_close((NatsLink *[]){&self->link}, 1);
    queue_free(&self->queue);
    free(self);
}

Transport *fleet_transport_open(const FleetAddress *address, Error *err)
{
    FleetTransport *self = memory_new(sizeof *self);
    Transport *transport = &self->transport;
    *transport = (Transport){
        .wait = fleet_wait, .free = fleet_free, .state = TRANSPORT_OPEN, .descriptor = -1};
    snprintf(transport->address.text, sizeof transport->address.text, "%s", address->servers[0]);
    self->address = *address;
    queue_init(&self->queue);
    if (link_open(&self->link, &self->address, LINK_CLIENT, err))
        return transport;
    fleet_free(transport);
    return NULL;
}
