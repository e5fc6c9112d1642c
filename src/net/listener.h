/* A socket that the daemon listens on. */
#pragma once
#include "net/socket.h"
#include "net/web.h"
#include "wire/address.h"

typedef struct {
    AnyStream io;
    Address address; /* with the real port, once it is open */
    int socket_mode; /* as in unix_socket_set_mode */
    ConnectionSet *connections;
    Web *web; /* for an http:// or https:// address */
} Listener;

/* Whether or not it succeeds, the listener must be closed. */
bool listener_open(Listener *listener, uv_loop_t *loop, Error *err);
void listener_close(Listener *listener);
