/* The C client's transport for http:// and https:// addresses. */
#pragma once
#include <animd_transport.h>

/* Blocks until the handshake is done. Returns NULL on failure. It sends only text messages, and
 * does not reconnect. */
Transport *websocket_transport_open(const Address *address, Error *err);
