/* Lets a client of the socket protocol talk to a thread of its own process, which carries its
 * messages on by other means. */
#pragma once
#include "base/error.h"
#include "net/connection.h"

typedef void MeetingConnect(void *context, const char *address);

/* Calls `connect` with the address of a private socket. Returns this end of it, or -1. */
int meeting_open(MeetingConnect *connect, void *context, Error *err);

/* Frames one message, and waits until it is written or the client has gone. */
void meeting_send(int socket, MessageKind kind, Bytes message);
