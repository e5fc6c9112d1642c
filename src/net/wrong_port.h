/* Tells a client that speaks another port's protocol where to go, in words that it can show. */
#pragma once
#include "net/connection.h"

/* The kind of address that a client means, going by its first byte: TLS, JSON-RPC or else HTTP. */
AddressKind wrong_port_guess(uint8_t first_byte);

/* Writes the answer, and logs it. The caller ends the connection. */
void wrong_port_answer(ConnectionSet *connections, uv_stream_t *client, AddressKind reached,
                       AddressKind meant);

/* Writes a whole response to a client that libwebsockets has not been given. */
void refuse_in_http(uv_stream_t *client, const char *status, const char *why);
