#include "net/web.h"

#include <assert.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <string.h>

#include "net/http_gate.h"
#include "net/web_handlers.h"
#include "os/sockets.h"

enum { SPARE_SLOTS = 8 };

struct Web {
    struct lws_context *context; /* the library clears it once it is destroyed */
    struct lws_vhost *host, *secure_host;
    SSL_CTX *tls;
    const WebSettings *settings;
    ConnectionSet *connections;
    void *loop;
    HttpGate gate;
};

static Web *web_of(struct lws *wsi)
{
    return lws_context_user(lws_get_context(wsi));
}

static ConnectionSet *connections_of(struct lws *wsi)
{
    return web_of(wsi)->connections;
}

const WebSettings *web_settings(struct lws *wsi)
{
    return web_of(wsi)->settings;
}

static int on_event(struct lws *wsi, enum lws_callback_reasons reason, void *client, void *in,
                    size_t size)
{
    switch (reason) {
    case LWS_CALLBACK_WSI_DESTROY:
        connections_of(wsi)->admission.count -= lws_get_opaque_user_data(wsi) != NULL;
        return 0;
    case LWS_CALLBACK_OPENSSL_LOAD_EXTRA_SERVER_VERIFY_CERTS:
        web_of(wsi)->tls = client;
        return 0;
    case LWS_CALLBACK_HTTP:
    case LWS_CALLBACK_HTTP_WRITEABLE:
        return http_handle(connections_of(wsi), wsi, reason, client);
    case LWS_CALLBACK_HTTP_DROP_PROTOCOL:
    case LWS_CALLBACK_CLOSED_HTTP:
        if (client)
            buffer_free(&((WebClient *)client)->body);
        return 0;
    case LWS_CALLBACK_HTTP_CONFIRM_UPGRADE:
        return http_check_upgrade(wsi, in);
    case LWS_CALLBACK_FILTER_PROTOCOL_CONNECTION: /* a WebSocket within HTTP/2 meets only this */
        return http_is_trusted(wsi) ? 0 : -1;
    case LWS_CALLBACK_ESTABLISHED:
    case LWS_CALLBACK_RECEIVE:
    case LWS_CALLBACK_SERVER_WRITEABLE:
    case LWS_CALLBACK_TIMER:
    case LWS_CALLBACK_CLOSED:
        return websocket_handle(connections_of(wsi), wsi, reason, client, (Bytes){in, size});
    default:
        return lws_callback_http_dummy(wsi, reason, client, in, size);
    }
}

bool web_write(struct lws *wsi, Bytes *bytes, enum lws_write_protocol more,
               enum lws_write_protocol last)
{
    /* The library writes its header in front of the data, so that goes through a copy. */
    enum { PIECE = 32 * 1024 };
    uint8_t piece[LWS_PRE + PIECE];
    size_t size = MIN(bytes->size, (size_t)PIECE);
    bytes_take(bytes, piece + LWS_PRE, size);
    return lws_write(wsi, piece + LWS_PRE, size, bytes->size ? more : last) >= 0;
}

static const struct lws_protocols protocols[] = {{.name = "animd",
                                                  .callback = on_event,
                                                  .per_session_data_size = sizeof(WebClient),
                                                  .rx_buffer_size = 64 * 1024},
                                                 {0}};

static bool fail_in_file(const char *what, const char *path, Error *err)
{
    unsigned long code = ERR_get_error();
    const char *reason =
        ERR_SYSTEM_ERROR(code) ? strerror(ERR_GET_REASON(code)) : ERR_reason_error_string(code);
    ERR_clear_error();
    return FAIL(err, "%.500s: cannot be used as %s: %s", path, what,
                ERR_GET_REASON(code) == PEM_R_NO_START_LINE
                    ? "it has no '-----BEGIN' line of that kind"
                : reason ? reason
                         : "it does not fit");
}

/* Without this, OpenSSL would prompt on the terminal. */
static int give_no_password(char *password, int size, int writing, void *context)
{
    (void)size, (void)writing, (void)context;
    *password = 0;
    return 0;
}

static bool use_certificate(SSL_CTX *tls, const WebSettings *settings, Error *err)
{
    SSL_CTX_set_default_passwd_cb(tls, give_no_password);
    if (SSL_CTX_use_certificate_chain_file(tls, settings->certificate) != 1)
        return fail_in_file("a PEM certificate", settings->certificate, err);
    return (SSL_CTX_use_PrivateKey_file(tls, settings->key, SSL_FILETYPE_PEM) == 1 &&
            SSL_CTX_check_private_key(tls) == 1) ||
           fail_in_file("that certificate's unencrypted PEM key", settings->key, err);
}

static bool open_secure_host(Web *web, Error *err)
{
    web->secure_host =
        lws_create_vhost(web->context, &(struct lws_context_creation_info){
                                           .port = CONTEXT_PORT_NO_LISTEN_SERVER,
                                           .vhost_name = "secure",
                                           .protocols = protocols,
                                           .options = LWS_SERVER_OPTION_DO_SSL_GLOBAL_INIT,
                                           .ssl_cert_filepath = web->settings->certificate,
                                           .ssl_private_key_filepath = web->settings->key,
                                           .ssl_options_set = SSL_OP_NO_TLSv1 | SSL_OP_NO_TLSv1_1 |
                                                              SSL_OP_NO_RENEGOTIATION,
                                           .alpn = "http/1.1",
                                       });
    return (web->secure_host && web->tls) || FAIL(err, "libwebsockets cannot start TLS");
}

/* Tried on a scratch context first, since a failure would leave the real one with half of the
 * pair. */
bool web_load_certificate(Web *web, Error *err)
{
    SSL_CTX *trial = SSL_CTX_new(TLS_server_method());
    bool usable = use_certificate(trial, web->settings, err);
    SSL_CTX_free(trial);
    return usable &&
           (web->tls ? use_certificate(web->tls, web->settings, err) : open_secure_host(web, err));
}

static void adopt(Web *web, struct lws_vhost *host, uv_tcp_t *client, Bytes read)
{
    uv_os_fd_t descriptor = -1;
    socket_set_options(client);
    uv_fileno((uv_handle_t *)client, &descriptor);
    descriptor = socket_duplicate(descriptor);
    struct lws *wsi =
        descriptor < 0
            ? NULL
            : lws_adopt_socket_vhost_readbuf(host, descriptor, (const char *)read.data, read.size);
    if (!wsi)
        return;
    /* Marks it as counted, for LWS_CALLBACK_WSI_DESTROY. */
    lws_set_opaque_user_data(wsi, web);
    web->connections->admission.count++;
}

static void adopt_from_gate(HttpGate *gate, uv_tcp_t *client, Bytes read)
{
    Web *web = CONTAINER_OF(gate, Web, gate);
    adopt(web, web->host, client, read);
}

Web *web_open(uv_loop_t *loop, ConnectionSet *connections, const WebSettings *settings, Error *err)
{
    Web *web = memory_new(sizeof *web);
    *web = (Web){.settings = settings,
                 .connections = connections,
                 .loop = loop,
                 .gate = {connections, adopt_from_gate}};
    struct lws_context_creation_info info = {
        .port = CONTEXT_PORT_NO_LISTEN_SERVER,
        .protocols = protocols,
        .options = LWS_SERVER_OPTION_LIBUV |
                   (settings->certificate ? LWS_SERVER_OPTION_DO_SSL_GLOBAL_INIT : 0) |
                   LWS_SERVER_OPTION_EXPLICIT_VHOSTS | LWS_SERVER_OPTION_UV_NO_SIGSEGV_SIGFPE_SPIN,
        .foreign_loops = &web->loop,
        .pcontext = &web->context,
        .user = web,
        .gid = -1,
        .uid = -1,
        .timeout_secs = HTTP_TIMEOUT_SECONDS,
        /* Room to see that a head is too long. */
        .max_http_header_data = UINT16_MAX,
        .pt_serv_buf_size = 64 * 1024,
        /* Its tables are sized by this, and a client past it is dropped. */
        .fd_limit_per_thread = (unsigned)connections->admission.limit + SPARE_SLOTS,
    };
    lws_set_log_level(0, NULL);
    web->context = lws_create_context(&info);
    web->host = web->context ? lws_create_vhost(web->context, &info) : NULL;
    if (web->host)
        return web;
    error_format(err,
                 "cannot serve HTTP: libwebsockets needs its libuv plug-in (on Debian and Ubuntu, "
                 "libwebsockets-evlib-uv); or choose other addresses with --listen");
    web_free(web);
    return NULL;
}

static void free_handle(uv_handle_t *handle)
{
    free(handle);
}

/* libuv accepts, so that all addresses are opened alike. The library adopts a duplicate. */
void web_accept(Web *web, uv_stream_t *listener, AddressKind kind)
{
    if (kind == ADDRESS_HTTP) {
        http_gate_accept(&web->gate, listener);
        return;
    }
    AnyStream *client = memory_new(sizeof *client);
    uv_tcp_init(listener->loop, &client->tcp);
    if (uv_accept(listener, &client->stream) == 0 &&
        admission_has_room(&web->connections->admission, &(Error){0}))
        adopt(web, web->secure_host, &client->tcp, (Bytes){0});
    uv_close(&client->handle, free_handle);
}

void web_finish(Web *web)
{
    assert(web->connections->closing);
    http_gate_close(&web->gate, web->loop);
    struct lws_vhost *hosts[] = {web->host, web->secure_host};
    for (int i = 0; i < COUNT_OF(hosts) && hosts[i]; i++)
        lws_callback_on_writable_all_protocol_vhost(hosts[i],
                                                    lws_vhost_name_to_protocol(hosts[i], "animd"));
}

void web_close(Web *web)
{
    lws_context_destroy(web->context);
}

void web_free(Web *web)
{
    if (web->context)
        lws_context_destroy(web->context);
    free(web);
}
