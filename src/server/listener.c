#include "server/listener.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "asset/file.h"
#include "server/log.h"

enum { BACKLOG = 511 };

static void on_connection(uv_stream_t *stream, int status)
{
    Listener *listener = (Listener *)stream;
    if (status < 0)
        log_line(LOG_WARNING, "cannot accept a client: %s", uv_strerror(status));
    else if (listener->web)
        web_accept(listener->web, stream);
    else
        socket_accept(listener->board, stream);
}

/* A socket file that nothing answers on is what a crash leaves behind. */
static bool is_stale_socket(const char *path)
{
    struct stat status;
    if (lstat(path, &status) != 0 || !S_ISSOCK(status.st_mode))
        return false;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    memcpy(address.sun_path, path, strlen(path));
    int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (probe < 0)
        return false;
    bool refused =
        connect(probe, (struct sockaddr *)&address, sizeof address) != 0 && errno == ECONNREFUSED;
    close(probe);
    return refused;
}

/* The folder is locked meanwhile, so that two daemons cannot both take over one stale socket. */
static int listen_on_path(Listener *listener)
{
    const char *path = listener->address.place;
    Arena arena = {0};
    int folder = open(path_folder(&arena, path), O_RDONLY | O_DIRECTORY | O_CLOEXEC),
        failure = errno;
    arena_free(&arena);
    if (folder < 0)
        return uv_translate_sys_error(failure);
    flock(folder, LOCK_EX);
    if (is_stale_socket(path))
        unlink(path);
    int status = uv_pipe_bind(&listener->io.pipe, path);
    if (status == 0 && chmod(path, S_IRUSR | S_IWUSR) != 0)
        status = uv_translate_sys_error(errno);
    if (status == 0)
        status = uv_listen(&listener->io.stream, BACKLOG, on_connection);
    close(folder);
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
    if (is_v4 ? ntohl(bound.v4.sin_addr.s_addr) >> 24 != IN_LOOPBACKNET
              : !IN6_IS_ADDR_LOOPBACK(&bound.v6.sin6_addr))
        log_line(LOG_WARNING, "anyone who can reach %s has full control of this daemon",
                 address_format(&listener->address).text);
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
    status = uv_tcp_bind(&listener->io.tcp, chosen->ai_addr, 0);
    uv_freeaddrinfo(lookup.addrinfo);
    if (status == 0)
        status = uv_listen(&listener->io.stream, BACKLOG, on_connection);
    if (status == 0)
        note_bound_address(listener);
    return status;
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
    return FAIL(err, "cannot listen on %s: %s%s", address_format(&listener->address).text,
                uv_strerror(status),
                status == UV_EADDRINUSE ? "; stop what is using it, or choose another with --listen"
                                        : "");
}

void listener_close(Listener *listener)
{
    /* This also removes a Unix socket's file. */
    if (listener->io.handle.loop && !uv_is_closing(&listener->io.handle))
        uv_close(&listener->io.handle, NULL);
}
