#include "server/web.h"

#include <fcntl.h>
#include <string.h>

#include "server/socket.h"
#include "server/web_handlers.h"

struct Web {
    struct lws_context *context; /* the library clears it when it has finally gone */
    struct lws_vhost *host;
    Switchboard *board;
    void *loop;
};

static Switchboard *board_of(struct lws *link)
{
    return ((Web *)lws_context_user(lws_get_context(link)))->board;
}

static int on_event(struct lws *link, enum lws_callback_reasons reason, void *client, void *in,
                    size_t size)
{
    switch (reason) {
    case LWS_CALLBACK_HTTP:
    case LWS_CALLBACK_HTTP_WRITEABLE:
        return http_handle(board_of(link), link, reason, client);
    case LWS_CALLBACK_HTTP_DROP_PROTOCOL:
    case LWS_CALLBACK_CLOSED_HTTP:
        if (client)
            buffer_free(&((WebClient *)client)->model);
        return 0;
    case LWS_CALLBACK_HTTP_CONFIRM_UPGRADE:
        return http_is_trusted(link) ? 0 : http_refuse(link, HTTP_STATUS_FORBIDDEN);
    case LWS_CALLBACK_FILTER_PROTOCOL_CONNECTION: /* a WebSocket within HTTP/2 meets only this */
        return http_is_trusted(link) ? 0 : -1;
    case LWS_CALLBACK_ESTABLISHED:
    case LWS_CALLBACK_RECEIVE:
    case LWS_CALLBACK_SERVER_WRITEABLE:
    case LWS_CALLBACK_TIMER:
    case LWS_CALLBACK_CLOSED:
        return websocket_handle(board_of(link), link, reason, client, (Bytes){in, size});
    default:
        return lws_callback_http_dummy(link, reason, client, in, size);
    }
}

bool web_write(struct lws *link, Bytes *bytes, enum lws_write_protocol more,
               enum lws_write_protocol last)
{
    /* The library writes its header in front of the data, so that goes through a copy. */
    enum { PIECE = 32 * 1024 };
    uint8_t piece[LWS_PRE + PIECE];
    size_t size = MIN(bytes->size, (size_t)PIECE);
    bytes_take(bytes, piece + LWS_PRE, size);
    return lws_write(link, piece + LWS_PRE, size, bytes->size ? more : last) >= 0;
}

Web *web_open(uv_loop_t *loop, Switchboard *board, Error *err)
{
    static const struct lws_protocols protocols[] = {{.name = "animd",
                                                      .callback = on_event,
                                                      .per_session_data_size = sizeof(WebClient),
                                                      .rx_buffer_size = 64 * 1024},
                                                     {0}};
    Web *web = memory_new(sizeof *web);
    *web = (Web){.board = board, .loop = loop};
    struct lws_context_creation_info info = {
        .port = CONTEXT_PORT_NO_LISTEN_SERVER,
        .protocols = protocols,
        .options = LWS_SERVER_OPTION_LIBUV | LWS_SERVER_OPTION_EXPLICIT_VHOSTS |
                   LWS_SERVER_OPTION_UV_NO_SIGSEGV_SIGFPE_SPIN,
        .foreign_loops = &web->loop,
        .pcontext = &web->context,
        .user = web,
        .gid = -1,
        .uid = -1,
        .pt_serv_buf_size = 64 * 1024,
        /* Its tables are sized by this, and a client past it is dropped. */
        .fd_limit_per_thread = (unsigned)MIN(board->limit, 16384),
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

/* libuv accepts, so that all addresses are opened alike, and the library adopts the descriptor. */
void web_accept(Web *web, uv_stream_t *listener)
{
    uv_tcp_t *client = memory_new(sizeof *client);
    uv_tcp_init(listener->loop, client);
    uv_os_fd_t descriptor = -1;
    if (uv_accept(listener, (uv_stream_t *)client) == 0 && web->board->count < web->board->limit) {
        socket_tune(client);
        uv_fileno((uv_handle_t *)client, &descriptor);
        descriptor = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    }
    uv_close((uv_handle_t *)client, free_handle);
    if (descriptor >= 0)
        lws_adopt_socket_vhost(web->host, descriptor);
}

void web_finish(Web *web)
{
    lws_callback_on_writable_all_protocol(web->context,
                                          lws_vhost_name_to_protocol(web->host, "animd"));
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
