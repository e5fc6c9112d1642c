#include "net/listener.h"

#include <string.h>

#include "base/path.h"
#include "os/file.h"
#include "os/folder.h"
#include "os/log.h"
#include "os/sockets.h"

enum { BACKLOG = 511, NEEDS_TOKEN = 1 /* libuv's errors are negative */ };

static void on_connection(uv_stream_t *stream, int status)
{
    Listener *listener = (Listener *)stream;
    if (status < 0)
        log_line(LOG_WARNING, "cannot accept a client: %s", uv_strerror(status));
    else if (listener->web)
        web_accept(listener->web, stream, listener->address.kind);
    else
        socket_accept(listener->connections, stream);
}

/* The folder is locked meanwhile, so that two daemons cannot both replace one stale socket. */
static int listen_on_path(Listener *listener)
{
    const char *path = listener->address.place;
    Arena arena = {0};
    FolderLock lock = {0};
    int failure = folder_lock(&lock, path_folder(&arena, path), true);
    arena_free(&arena);
    if (failure)
        return uv_translate_sys_error(failure);
    if (unix_socket_is_stale(path))
        file_remove(path, &(Error){0});
    int status = uv_pipe_bind(&listener->io.pipe, path);
    /* Nobody can connect before it listens. */
    if (status == 0)
        status = uv_translate_sys_error(unix_socket_set_mode(path, listener->socket_mode));
    if (status == 0)
        status = uv_listen(&listener->io.stream, BACKLOG, on_connection);
    folder_unlock(&lock);
    return status;
}

static void note_bound_address(Listener *listener)
{
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    } bound = {0};
    int size = sizeof bound;
    uv_tcp_getsockname(&listener->io.tcp, &bound.any, &size);
    bool is_v4 = bound.any.sa_family == AF_INET;
    listener->address.port = ntohs(is_v4 ? bound.v4.sin_port : bound.v6.sin6_port);
}

static bool is_loopback(const struct sockaddr *address)
{
    if (address->sa_family == AF_INET)
        return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> 24 ==
               IN_LOOPBACKNET;
    return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)address)->sin6_addr);
}

static int listen_on_port(Listener *listener, uv_loop_t *loop)
{
    char port[8];
    snprintf(port, sizeof port, "%d", listener->address.port);
    uv_getaddrinfo_t lookup;
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM};
    int status = uv_getaddrinfo(loop, &lookup, NULL, listener->address.place, port, &hints);
    if (status < 0)
        return status;
    /* For a name that has both, clients are likelier to try IPv4. */
    const struct addrinfo *chosen = lookup.addrinfo;
    while (chosen->ai_family != AF_INET && chosen->ai_next)
        chosen = chosen->ai_next;
    bool is_local = is_loopback(chosen->ai_addr);
    status = is_local || access_needs_token(listener->connections->access)
                 ? uv_tcp_bind(&listener->io.tcp, chosen->ai_addr, 0)
                 : NEEDS_TOKEN;
    uv_freeaddrinfo(lookup.addrinfo);
    if (status == 0)
        status = uv_listen(&listener->io.stream, BACKLOG, on_connection);
    if (status == 0)
        note_bound_address(listener);
    if (status == 0 && !is_local && listener->address.kind != ADDRESS_HTTPS)
        log_line(LOG_WARNING, "%s is not encrypted, so its network can read tokens",
                 address_format(&listener->address).text);
    return status;
}

static void explain_failure(const Address *address, int status, Error *err)
{
    bool is_unix = address->kind == ADDRESS_UNIX;
    const char *why = uv_strerror(status), *advice = "check the address";
    if (is_unix && path_is_not_socket(address->place))
        why = "a file that is no socket is there", advice = "choose another path";
    else if (status == UV_EADDRINUSE)
        advice = "stop what is using it, or choose another with --listen";
    else if (status == UV_ENOENT)
        advice = "make its folder first";
    else if (status == UV_EACCES)
        advice = is_unix ? "choose a folder that you may write to" : "choose a port from 1024 up";
    else if (!is_unix)
        advice = "the host must be this machine, as 127.0.0.1 is, or 0.0.0.0 for all its addresses";
    error_append(err, "%s; %s", why, advice);
}

bool listener_open(Listener *listener, uv_loop_t *loop, Error *err)
{
    bool is_unix = listener->address.kind == ADDRESS_UNIX;
    if (is_unix)
        uv_pipe_init(loop, &listener->io.pipe, false);
    else
        uv_tcp_init(loop, &listener->io.tcp);
    int status = is_unix ? listen_on_path(listener) : listen_on_port(listener, loop);
    if (status == 0)
        return true;
    if (status == NEEDS_TOKEN)
        return FAIL(err,
                    "%s can be reached from other machines, so it needs a token; give --token-file "
                    "or --watch-token-file, or set ANIMD_TOKEN",
                    address_format(&listener->address).text);
    error_format(err, "cannot listen on %s: ", address_format(&listener->address).text);
    explain_failure(&listener->address, status, err);
    return false;
}

void listener_close(Listener *listener)
{
    /* This also removes a Unix socket's file. */
    if (listener->io.handle.loop && !uv_is_closing(&listener->io.handle))
        uv_close(&listener->io.handle, NULL);
}
