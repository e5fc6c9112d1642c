/* The transport over a TCP or Unix socket. It blocks only in `wait`, and to look up a host. */
#pragma once
#include "animd_transport.h"

/* It starts closed. With a NULL `address`, it can never connect. */
Transport *socket_transport_new(const Address *address);
