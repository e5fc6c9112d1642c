#include "line.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum { READ_SIZE = 256 << 10, MAX_MESSAGE_LENGTH = 256 << 20 };

void line_close(Line *line)
{
    if (line->state != LINE_CLOSED)
        close(line->socket);
    if (line->hosts)
        freeaddrinfo(line->hosts);
    buffer_free(&line->incoming);
    buffer_free(&line->outgoing);
    *line = (Line){0};
}

static bool give_up(Line *line, const char *reason, Error *err)
{
    error_format(err, "%s", reason);
    line_close(line);
    return false;
}

/* Returns 0, or the system's error. */
static int start_connecting(Line *line, const struct sockaddr *to, socklen_t size)
{
    if (line->state != LINE_CLOSED)
        close(line->socket);
    line->socket = socket(to->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    line->state = line->socket < 0 ? LINE_CLOSED : LINE_DIALLING;
    if (line->socket < 0)
        return errno;
    if (to->sa_family != AF_UNIX) {
        setsockopt(line->socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        setsockopt(line->socket, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    }
    return connect(line->socket, to, size) == 0 || errno == EINPROGRESS ? 0 : errno;
}

/* A name may have several addresses. `failure` is why the last one would not do. */
static bool try_next_host(Line *line, int failure, Error *err)
{
    while (failure && line->next_host) {
        const struct addrinfo *host = line->next_host;
        line->next_host = host->ai_next;
        failure = start_connecting(line, host->ai_addr, host->ai_addrlen);
    }
    return !failure || give_up(line, strerror(failure), err);
}

bool line_dial(Line *line, const Address *address, Error *err)
{
    if (address->kind == ADDRESS_UNIX) {
        struct sockaddr_un path = {.sun_family = AF_UNIX};
        memcpy(path.sun_path, address->place, strnlen(address->place, MAX_SOCKET_PATH_LENGTH));
        return try_next_host(line, start_connecting(line, (void *)&path, sizeof path), err);
    }
    char port[12];
    snprintf(port, sizeof port, "%d", address->port);
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    int failure = getaddrinfo(address->place, port, &hints, &line->hosts);
    if (failure)
        return give_up(line, gai_strerror(failure), err);
    line->next_host = line->hosts;
    return try_next_host(line, EHOSTUNREACH, err);
}

static bool finish_dialling(Line *line, Error *err)
{
    int failure = 0;
    getsockopt(line->socket, SOL_SOCKET, SO_ERROR, &failure, &(socklen_t){sizeof failure});
    if (!failure)
        line->state = LINE_OPEN;
    return try_next_host(line, failure, err);
}

static bool is_passing(int failure)
{
    return failure == EAGAIN || failure == EINTR;
}

bool line_flush(Line *line, Error *err)
{
    if (!line->outgoing.size)
        return true;
    ssize_t sent = send(line->socket, line->outgoing.data, line->outgoing.size, MSG_NOSIGNAL);
    if (sent < 0)
        return is_passing(errno) || give_up(line, strerror(errno), err);
    buffer_drop_front(&line->outgoing, (size_t)sent);
    return true;
}

static bool receive(Line *line, Error *err)
{
    buffer_drop_front(&line->incoming, line->taken);
    line->taken = 0;
    ssize_t size = recv(line->socket, buffer_reserve(&line->incoming, READ_SIZE), READ_SIZE, 0);
    if (size < 0)
        return is_passing(errno) || give_up(line, strerror(errno), err);
    line->incoming.size += (size_t)size;
    return size > 0 || give_up(line, "the daemon closed it", err);
}

bool line_wait(Line *line, int timeout, Error *err)
{
    bool writing = line->state == LINE_DIALLING || line->outgoing.size;
    struct pollfd wanted = {line->socket, POLLIN | (writing ? POLLOUT : 0), 0};
    if (poll(&wanted, 1, timeout) <= 0)
        return true;
    if (line->state == LINE_DIALLING)
        return finish_dialling(line, err);
    /* Reading comes first, so that a daemon's last words are not lost to a failed write. */
    if (wanted.revents & ~POLLOUT && !receive(line, err))
        return false;
    return wanted.revents & (POLLHUP | POLLERR) || line_flush(line, err);
}

Framing line_take(Line *line, Bytes *message)
{
    if (line->taken == line->incoming.size)
        return FRAMING_INCOMPLETE;
    Bytes rest = {line->incoming.data + line->taken, line->incoming.size - line->taken};
    Framing framing = framing_take(&rest, &line->scanned, MAX_MESSAGE_LENGTH, message);
    line->taken = line->incoming.size - rest.size;
    return framing;
}
