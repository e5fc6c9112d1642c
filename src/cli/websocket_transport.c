#include "cli/websocket_transport.h"

#include <assert.h>
#include <libwebsockets.h>
#include <string.h>

#include "base/memory.h"
#include "os/threads.h"

enum { READ_SIZE = 64 << 10, CONNECT_SECONDS = 10 };

typedef struct {
    Transport transport;
    struct lws_context *context;
    struct lws *wsi;
    lws_sorted_usec_list_t timer;
    TransportState state; /* the library's, which the client learns of through `wait` */
    Error failure;
    Buffer fragments;
} WebSocketTransport;

/* The library buffers what the socket will not take, and the commands' requests are small. */
static int send_request(WebSocketTransport *self)
{
    Buffer *outgoing = &self->transport.outgoing;
    if (!outgoing->size)
        return 0;
    Bytes rest = buffer_bytes(outgoing), request;
    Framing framing = framing_take(&rest, &(size_t){0}, SIZE_MAX, &request);
    assert(framing == FRAMING_TEXT);
    uint8_t *padded = memory_new(LWS_PRE + request.size);
    memcpy(padded + LWS_PRE, request.data, request.size);
    int written = lws_write(self->wsi, padded + LWS_PRE, request.size, LWS_WRITE_TEXT);
    free(padded);
    buffer_drop_front(outgoing, outgoing->size - rest.size);
    return written < 0 ? -1 : 0;
}

static void receive(WebSocketTransport *self, Bytes fragment)
{
    buffer_add(&self->fragments, fragment.data, fragment.size);
    if (!lws_is_final_fragment(self->wsi) || lws_remaining_packet_payload(self->wsi))
        return;
    transport_deliver(&self->transport,
                      lws_frame_is_binary(self->wsi) ? FRAMING_BINARY : FRAMING_TEXT,
                      buffer_bytes(&self->fragments));
    self->fragments.size = 0;
}

static int on_event(struct lws *wsi, enum lws_callback_reasons reason, void *user, void *in,
                    size_t size)
{
    (void)wsi;
    WebSocketTransport *self = user;
    switch (reason) {
    case LWS_CALLBACK_CLIENT_ESTABLISHED:
        self->state = TRANSPORT_OPEN;
        return 0;
    case LWS_CALLBACK_CLIENT_CONNECTION_ERROR:
        error_format(&self->failure, "%s", in ? (const char *)in : "it did not answer");
        self->state = TRANSPORT_CLOSED;
        return 0;
    case LWS_CALLBACK_CLIENT_CLOSED:
        self->state = TRANSPORT_CLOSED;
        return 0;
    case LWS_CALLBACK_CLIENT_RECEIVE:
        receive(self, (Bytes){in, size});
        return 0;
    case LWS_CALLBACK_CLIENT_WRITEABLE:
        return send_request(self);
    default:
        return 0;
    }
}

static const struct lws_protocols protocols[] = {
    {.name = "animd", .callback = on_event, .rx_buffer_size = READ_SIZE}, {0}};

static void on_timeout(lws_sorted_usec_list_t *timer)
{
    lws_cancel_service(CONTAINER_OF(timer, WebSocketTransport, timer)->context);
}

static bool websocket_wait(Transport *transport, int timeout, Error *err)
{
    WebSocketTransport *self = (WebSocketTransport *)transport;
    /* A close is reported one call late, so that the client first reads what came before it. */
    if (self->state != TRANSPORT_OPEN)
        return FAIL(err, "the daemon closed it");
    if (transport->outgoing.size)
        lws_callback_on_writable(self->wsi);
    /* lws_service ignores its own timeout. */
    lws_sul_schedule(self->context, 0, &self->timer, on_timeout, timeout * LWS_US_PER_MS);
    if (lws_service(self->context, 0) < 0)
        self->state = TRANSPORT_CLOSED;
    lws_sul_schedule(self->context, 0, &self->timer, on_timeout, LWS_SET_TIMER_USEC_CANCEL);
    return true;
}

static void websocket_free(Transport *transport)
{
    WebSocketTransport *self = (WebSocketTransport *)transport;
    if (self->context)
        lws_context_destroy(self->context);
    buffer_free(&self->fragments);
    free(self);
}

static bool handshake(WebSocketTransport *self, const Address *address)
{
    bool is_secure = address->kind == ADDRESS_HTTPS;
    /* The library would send even loopback through this. */
    unsetenv("http_proxy");
    lws_set_log_level(0, NULL);
    self->context = lws_create_context(&(struct lws_context_creation_info){
        .port = CONTEXT_PORT_NO_LISTEN,
        .protocols = protocols,
        .gid = -1,
        .uid = -1,
        .timeout_secs = CONNECT_SECONDS,
        .options = is_secure ? LWS_SERVER_OPTION_DO_SSL_GLOBAL_INIT : 0});
    if (!self->context || !lws_client_connect_via_info(&(struct lws_client_connect_info){
                              .context = self->context,
                              .address = address->place,
                              .port = address->port,
                              .ssl_connection = is_secure ? LCCSCF_USE_SSL : 0,
                              .path = "/",
                              .host = strstr(self->transport.address.text, "//") + 2,
                              .local_protocol_name = protocols[0].name,
                              .alpn = "http/1.1",
                              .userdata = self,
                              .pwsi = &self->wsi}))
        return false;
    while (self->state == TRANSPORT_CONNECTING && lws_service(self->context, 0) >= 0)
        continue;
    return self->state == TRANSPORT_OPEN;
}

Transport *websocket_transport_open(const Address *address, Error *err)
{
    WebSocketTransport *self = memory_new(sizeof *self);
    self->transport = (Transport){.wait = websocket_wait,
                                  .free = websocket_free,
                                  .address = address_format(address),
                                  .state = TRANSPORT_OPEN,
                                  .descriptor = -1};
    self->state = TRANSPORT_CONNECTING;
    error_format(&self->failure, "it cannot be reached");
    if (handshake(self, address))
        return &self->transport;
    error_format(
        err,
        "cannot connect to %s: %s; give an address that the daemon logs after 'listening on'%s",
        self->transport.address.text, self->failure.message,
        address->kind == ADDRESS_HTTPS ? ", and if need be its certificate in SSL_CERT_FILE" : "");
    buffer_free(&self->transport.incoming);
    websocket_free(&self->transport);
    return NULL;
}
