#include "os/sockets.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>
#include <uv.h>

#include "base/memory.h"

int socket_duplicate(int descriptor)
{
    return fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
}

size_t socket_try_send(int descriptor, Bytes bytes)
{
    ssize_t sent = send(descriptor, bytes.data, bytes.size, MSG_NOSIGNAL);
    return sent > 0 ? (size_t)sent : 0;
}

void socket_local_address(int descriptor, IpAddressText *address)
{
    struct sockaddr_storage local = {0};
    socklen_t size = sizeof local;
    if (getsockname(descriptor, (struct sockaddr *)&local, &size) == 0)
        uv_ip_name((struct sockaddr *)&local, address->text, sizeof address->text);
}

bool unix_socket_is_stale(const char *path)
{
    struct stat status;
    if (lstat(path, &status) != 0 || !S_ISSOCK(status.st_mode))
        return false;
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    assert(strlen(path) < sizeof address.sun_path);
    memcpy(address.sun_path, path, strlen(path));
    int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (probe < 0)
        return false;
    bool refused =
        connect(probe, (struct sockaddr *)&address, sizeof address) != 0 && errno == ECONNREFUSED;
    close(probe);
    return refused;
}

int unix_socket_set_mode(const char *path, int mode)
{
    return chmod(path, mode ? (mode_t)mode : S_IRUSR | S_IWUSR) == 0 ? 0 : errno;
}

bool path_is_not_socket(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && !S_ISSOCK(status.st_mode);
}

struct UdpSender {
    int socket;
    struct sockaddr_storage address;
    socklen_t address_size;
};

/* Most receivers listen on IPv4 alone, and nothing comes back to say so. */
static const struct addrinfo *prefer_ipv4(const struct addrinfo *found)
{
    for (const struct addrinfo *each = found; each; each = each->ai_next) {
        if (each->ai_family == AF_INET)
            return each;
    }
    return found;
}

UdpSender *udp_sender_open(const char *host, const char *port, Error *err)
{
    const struct addrinfo hints = {.ai_socktype = SOCK_DGRAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *found;
    int status = getaddrinfo(host, port, &hints, &found);
    if (status) {
        error_format(err, "%s", gai_strerror(status));
        return NULL;
    }
    const struct addrinfo *chosen = prefer_ipv4(found);
    UdpSender *sender = memory_new(sizeof *sender);
    sender->address_size = chosen->ai_addrlen;
    memcpy(&sender->address, chosen->ai_addr, chosen->ai_addrlen);
    freeaddrinfo(found);
    sender->socket =
        socket(sender->address.ss_family, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (sender->socket >= 0)
        return sender;
    error_format(err, "%s", strerror(errno));
    free(sender);
    return NULL;
}

void udp_sender_close(UdpSender *sender)
{
    close(sender->socket);
    free(sender);
}

bool udp_sender_send(const UdpSender *sender, Bytes datagram, Error *err)
{
    return sendto(sender->socket, datagram.data, datagram.size, 0,
                  (const struct sockaddr *)&sender->address, sender->address_size) >= 0 ||
           errno == EAGAIN || errno == ENOBUFS || FAIL(err, "%s", strerror(errno));
}
