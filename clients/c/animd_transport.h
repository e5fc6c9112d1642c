/* How the client's bytes reach a daemon. The library has one transport, the socket; the `animd`
 * commands add WebSocket and NATS. This header is not installed, and the libraries do not export
 * client_open. */
#pragma once
#include "animd.h"
#include "wire/address.h"
#include "wire/framing.h"

typedef enum { TRANSPORT_CLOSED, TRANSPORT_CONNECTING, TRANSPORT_OPEN } TransportState;

/* The first member of an implementation's own struct. A function that returns false has put the
 * reason in `err`, and the client then disconnects. */
typedef struct Transport Transport;
struct Transport {
    /* Starts connecting, which `wait` finishes. NULL if it cannot connect again once closed. */
    bool (*connect)(Transport *transport, Error *err);
    /* Sends what it can of `outgoing` without blocking. NULL if only `wait` sends. */
    bool (*flush)(Transport *transport, Error *err);
    /* Sends from `outgoing` and appends to `incoming`. Returns once something has happened, or
     * after `timeout` milliseconds, and may return sooner. */
    bool (*wait)(Transport *transport, int timeout, Error *err);
    /* Releases what `connect` made. NULL if `connect` always is. */
    void (*disconnect)(Transport *transport);
    /* Frees the implementation's struct. The client has disconnected, and freed the buffers. */
    void (*free)(Transport *transport);

    AddressText address; /* for error messages */
    TransportState state;
    int descriptor;            /* for animd_socket, or -1 */
    Buffer incoming, outgoing; /* framed as in wire/framing.h */
};

/* For a transport that receives whole messages: frames one, and appends it to `incoming`. */
static inline void transport_deliver(Transport *transport, Framing framing, Bytes message)
{
    if (framing == FRAMING_BINARY)
        framing_add_binary_prefix(&transport->incoming, message.size);
    buffer_add(&transport->incoming, message.data, message.size);
    if (framing == FRAMING_TEXT)
        buffer_add_byte(&transport->incoming, '\n');
}

/* As animd_connect, over a transport that is open or can connect. Takes ownership of it. */
AnimdClient *client_open(Transport *transport, const char *token, double timeout);
