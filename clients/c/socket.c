#include "socket.h"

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

#include "base/memory.h"

enum { READ_SIZE = 256 << 10 };

typedef struct {
    Transport transport;
    Address address;
    struct addrinfo *hosts, *next_host; /* while connecting */
} SocketTransport;

static void close_descriptor(Transport *transport)
{
    if (transport->descriptor >= 0)
        close(transport->descriptor);
    transport->descriptor = -1;
}

static void socket_disconnect(Transport *transport)
{
    SocketTransport *self = (SocketTransport *)transport;
    close_descriptor(transport);
    if (self->hosts)
        freeaddrinfo(self->hosts);
    self->hosts = self->next_host = NULL;
}

/* Returns 0, or the system's error. */
static int start_connecting(Transport *transport, const struct sockaddr *to, socklen_t size)
{
    close_descriptor(transport);
    int descriptor = socket(to->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (descriptor < 0)
        return errno;
    transport->descriptor = descriptor;
    transport->state = TRANSPORT_CONNECTING;
    if (to->sa_family != AF_UNIX) {
        setsockopt(descriptor, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        setsockopt(descriptor, SOL_SOCKET, SO_KEEPALIVE, &(int){1}, sizeof(int));
    }
    return connect(descriptor, to, size) == 0 || errno == EINPROGRESS ? 0 : errno;
}

/* A name may have several addresses. `failure` is the system's error for the last one, or 0. */
static bool try_next_host(SocketTransport *self, int failure, Error *err)
{
    while (failure && self->next_host) {
        const struct addrinfo *host = self->next_host;
        self->next_host = host->ai_next;
        failure = start_connecting(&self->transport, host->ai_addr, host->ai_addrlen);
    }
    return !failure || FAIL(err, "%s", strerror(failure));
}

static bool socket_connect(Transport *transport, Error *err)
{
    SocketTransport *self = (SocketTransport *)transport;
    const Address *address = &self->address;
    if (address->kind == ADDRESS_UNIX) {
        struct sockaddr_un path = {.sun_family = AF_UNIX};
        memcpy(path.sun_path, address->place, strnlen(address->place, MAX_SOCKET_PATH_LENGTH));
        return try_next_host(self, start_connecting(transport, (void *)&path, sizeof path), err);
    }
    char port[12];
    snprintf(port, sizeof port, "%d", address->port);
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    int failure = getaddrinfo(address->place, port, &hints, &self->hosts);
    if (failure)
        return FAIL(err, "%s", gai_strerror(failure));
    self->next_host = self->hosts;
    return try_next_host(self, EHOSTUNREACH, err);
}

static bool finish_connecting(Transport *transport, Error *err)
{
    int failure = 0;
    getsockopt(transport->descriptor, SOL_SOCKET, SO_ERROR, &failure, &(socklen_t){sizeof failure});
    if (!failure)
        transport->state = TRANSPORT_OPEN;
    return try_next_host((SocketTransport *)transport, failure, err);
}

static bool check_transient(int failure, Error *err)
{
    return failure == EAGAIN || failure == EINTR || FAIL(err, "%s", strerror(failure));
}

static bool socket_flush(Transport *transport, Error *err)
{
    Buffer *outgoing = &transport->outgoing;
    if (!outgoing->size)
        return true;
    ssize_t sent = send(transport->descriptor, outgoing->data, outgoing->size, MSG_NOSIGNAL);
    if (sent < 0)
        return check_transient(errno, err);
    buffer_drop_front(outgoing, (size_t)sent);
    return true;
}

static bool receive(Transport *transport, Error *err)
{
    Buffer *incoming = &transport->incoming;
    ssize_t size = recv(transport->descriptor, buffer_reserve(incoming, READ_SIZE), READ_SIZE, 0);
    if (size < 0)
        return check_transient(errno, err);
    incoming->size += (size_t)size;
    return size > 0 || FAIL(err, "the daemon closed it");
}

static bool socket_wait(Transport *transport, int timeout, Error *err)
{
    bool writing = transport->state == TRANSPORT_CONNECTING || transport->outgoing.size;
    struct pollfd wanted = {transport->descriptor, POLLIN | (writing ? POLLOUT : 0), 0};
    if (poll(&wanted, 1, timeout) <= 0)
        return true;
    if (transport->state == TRANSPORT_CONNECTING)
        return finish_connecting(transport, err);
    /* Reading comes first, so that a daemon's last message is not lost to a failed write. */
    if (wanted.revents & ~POLLOUT && !receive(transport, err))
        return false;
    return wanted.revents & (POLLHUP | POLLERR) || socket_flush(transport, err);
}

static void socket_free(Transport *transport)
{
    free(transport);
}

Transport *socket_transport_new(const Address *address)
{
    SocketTransport *self = memory_new(sizeof *self);
    self->transport = (Transport){.flush = socket_flush,
                                  .wait = socket_wait,
                                  .disconnect = socket_disconnect,
                                  .free = socket_free,
                                  .descriptor = -1};
    if (address) {
        self->address = *address;
        self->transport.address = address_format(address);
        self->transport.connect = socket_connect;
    }
    return &self->transport;
}
