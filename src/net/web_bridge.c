#include "net/web_bridge.h"

#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>
#include <uv.h>

#include "net/web_handlers.h"
#include "wire/framing.h"

enum { READ_SIZE = 64 << 10, CONNECT_SECONDS = 10 };

typedef enum { BRIDGE_DIALLING, BRIDGE_OPEN, BRIDGE_CLOSED } BridgeState;

/* A process has one. */
static struct {
    AddressText address;
    struct lws_context *context;
    struct lws *daemon;
    BridgeState state;
    Error failure;
    int socket;
    Buffer requests, reply;
    bool runs;
    uv_thread_t thread;
} bridge;

static int read_requests(void)
{
    ssize_t size = recv(bridge.socket, buffer_reserve(&bridge.requests, READ_SIZE), READ_SIZE, 0);
    if (size <= 0 || bridge.state != BRIDGE_OPEN) {
        bridge.state = BRIDGE_CLOSED;
        return -1;
    }
    bridge.requests.size += (size_t)size;
    lws_callback_on_writable(bridge.daemon);
    return 0;
}

/* The library keeps what the socket will not take, and the commands' requests are small. */
static int send_request(void)
{
    Bytes rest = buffer_bytes(&bridge.requests), request;
    if (framing_take(&rest, &(size_t){0}, SIZE_MAX, &request) != FRAMING_TEXT)
        return 0;
    uint8_t *padded = memory_new(LWS_PRE + request.size);
    memcpy(padded + LWS_PRE, request.data, request.size);
    int written = lws_write(bridge.daemon, padded + LWS_PRE, request.size, LWS_WRITE_TEXT);
    free(padded);
    buffer_drop_front(&bridge.requests, bridge.requests.size - rest.size);
    lws_callback_on_writable(bridge.daemon);
    return written < 0 ? -1 : 0;
}

static void receive(struct lws *link, Bytes piece)
{
    buffer_add(&bridge.reply, piece.data, piece.size);
    if (!lws_is_final_fragment(link) || lws_remaining_packet_payload(link))
        return;
    meeting_send(bridge.socket, lws_frame_is_binary(link) ? MESSAGE_BINARY : MESSAGE_TEXT,
                 buffer_bytes(&bridge.reply));
    bridge.reply.size = 0;
}

static int on_event(struct lws *link, enum lws_callback_reasons reason, void *user, void *in,
                    size_t size)
{
    (void)user;
    switch (reason) {
    case LWS_CALLBACK_CLIENT_ESTABLISHED:
        bridge.state = BRIDGE_OPEN;
        return 0;
    case LWS_CALLBACK_CLIENT_CONNECTION_ERROR:
        error_format(&bridge.failure, "%s", in ? (const char *)in : "it did not answer");
        bridge.state = BRIDGE_CLOSED;
        return 0;
    case LWS_CALLBACK_CLIENT_CLOSED:
        bridge.state = BRIDGE_CLOSED;
        return 0;
    case LWS_CALLBACK_CLIENT_RECEIVE:
        receive(link, (Bytes){in, size});
        return 0;
    case LWS_CALLBACK_CLIENT_WRITEABLE:
        return send_request();
    case LWS_CALLBACK_RAW_RX_FILE:
        return read_requests();
    default:
        return 0;
    }
}

static const struct lws_protocols protocols[] = {
    {.name = "animd", .callback = on_event, .rx_buffer_size = READ_SIZE}, {0}};

static void run_while(BridgeState state)
{
    while (bridge.state == state && lws_service(bridge.context, 0) >= 0)
        continue;
}

static bool dial(const Address *address, Error *err)
{
    bool is_secure = address->kind == ADDRESS_HTTPS;
    /* The library would send even loopback through this. */
    unsetenv("http_proxy");
    lws_set_log_level(0, NULL);
    bridge.context = lws_create_context(&(struct lws_context_creation_info){
        .port = CONTEXT_PORT_NO_LISTEN,
        .protocols = protocols,
        .gid = -1,
        .uid = -1,
        .timeout_secs = CONNECT_SECONDS,
        .options = is_secure ? LWS_SERVER_OPTION_DO_SSL_GLOBAL_INIT : 0});
    error_format(&bridge.failure, "it cannot be reached");
    if (bridge.context && lws_client_connect_via_info(&(struct lws_client_connect_info){
                              .context = bridge.context,
                              .address = address->place,
                              .port = address->port,
                              .ssl_connection = is_secure ? LCCSCF_USE_SSL : 0,
                              .path = "/",
                              .host = strstr(bridge.address.text, "//") + 2,
                              .local_protocol_name = protocols[0].name,
                              .alpn = "http/1.1",
                              .pwsi = &bridge.daemon}))
        run_while(BRIDGE_DIALLING);
    return bridge.state == BRIDGE_OPEN ||
           FAIL(err,
                "cannot connect to %s: %s; give an address that the daemon logs after "
                "'listening on'%s",
                bridge.address.text, bridge.failure.message,
                is_secure ? ", and if need be its certificate in SSL_CERT_FILE" : "");
}

/* The library closes the descriptor that it is given. */
static void serve(void *unused)
{
    (void)unused;
    lws_sock_file_fd_type client = {.filefd = dup(bridge.socket)};
    if (lws_adopt_descriptor_vhost(lws_get_vhost(bridge.daemon), LWS_ADOPT_RAW_FILE_DESC, client,
                                   protocols[0].name, NULL))
        run_while(BRIDGE_OPEN);
    shutdown(bridge.socket, SHUT_RDWR);
}

static void dismantle(void)
{
    if (bridge.runs) {
        uv_thread_join(&bridge.thread);
        close(bridge.socket);
    }
    if (bridge.context)
        lws_context_destroy(bridge.context);
    buffer_free(&bridge.requests);
    buffer_free(&bridge.reply);
}

bool web_bridge(const Address *address, MeetingConnect *connect, void *context, Error *err)
{
    bridge.address = address_format(address);
    bridge.socket = dial(address, err) ? meeting_open(connect, context, err) : -1;
    bridge.runs = bridge.socket >= 0 && (uv_thread_create(&bridge.thread, serve, NULL) == 0 ||
                                         FAIL(err, "the system refuses a thread"));
    /* After OpenSSL has registered its own, so that this runs first. */
    atexit(dismantle);
    return bridge.runs;
}
