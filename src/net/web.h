/* HTTP and WebSocket, through libwebsockets on the daemon's loop. */
#pragma once
#include "net/connection.h"
#include "net/web_settings.h"

typedef struct Web Web;

/* Returns NULL and sets `err` if the library cannot start. */
Web *web_open(uv_loop_t *loop, ConnectionSet *connections, const WebSettings *settings, Error *err);

/* Reads the certificate and its key, for the first time or anew. On failure the old ones stay. */
bool web_load_certificate(Web *web, Error *err);

/* Takes the client that is waiting on `listener`. */
void web_accept(Web *web, uv_stream_t *listener, AddressKind kind);

/* Once the board is closing: lets each WebSocket close when its output is written. */
void web_finish(Web *web);

/* Closes the clients. Free it after the loop has run out. */
void web_close(Web *web);
void web_free(Web *web);
