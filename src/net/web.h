/* Serves HTTP and WebSocket, through libwebsockets on the loop thread. */
#pragma once
#include "net/connection.h"
#include "net/web_settings.h"

typedef struct Web Web;

/* Returns NULL and sets `err` if the library cannot start. */
Web *web_open(uv_loop_t *loop, ConnectionSet *connections, const WebSettings *settings, Error *err);

/* Loads or reloads the certificate and its key. On failure the old ones stay. */
bool web_load_certificate(Web *web, Error *err);

/* Accepts the client that is waiting on `listener`. */
void web_accept(Web *web, uv_stream_t *listener, AddressKind kind);

/* Once `closing` is set: closes each WebSocket as soon as its output is written. */
void web_finish(Web *web);

/* Closes the clients. Call web_free after the loop has ended. */
void web_close(Web *web);
void web_free(Web *web);
