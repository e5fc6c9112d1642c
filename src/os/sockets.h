/* The socket calls that libuv lacks, or offers only on a loop's thread. */
#pragma once
#include "base/buffer.h"
#include "base/error.h"

/* A second descriptor for the same socket, closed on exec. Negative on failure. */
int socket_duplicate(int descriptor);

/* Sends what a non-blocking socket takes at once. Returns how much that was. */
size_t socket_try_send(int descriptor, Bytes bytes);

typedef struct {
    char text[46];
} IpAddressText;

/* Writes the numeric address of a socket's own end. On failure, leaves `address` as it is. */
void socket_local_address(int descriptor, IpAddressText *address);

/* Whether `path` is a Unix socket that nothing listens on, as after a crash. */
bool unix_socket_is_stale(const char *path);

/* A `mode` of 0 lets only its owner connect. Returns 0 or an errno. */
int unix_socket_set_mode(const char *path, int mode);

/* Whether there is something other than a socket at `path`. */
bool path_is_not_socket(const char *path);

/* Sends UDP datagrams to one destination, from any thread. */
typedef struct UdpSender UdpSender;

/* Looks the host up, preferring IPv4. `port` is numeric. Returns NULL on failure. */
UdpSender *udp_sender_open(const char *host, const char *port, Error *err);
void udp_sender_close(UdpSender *sender);

/* Never waits. A datagram that finds the system's buffer full is dropped, which is no failure. */
bool udp_sender_send(const UdpSender *sender, Bytes datagram, Error *err);
