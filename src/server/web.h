/* HTTP and WebSocket, through libwebsockets on the daemon's loop. */
#pragma once
#include "server/connection.h"

typedef struct Web Web;

/* Returns NULL and sets `err` if the library cannot start. */
Web *web_open(uv_loop_t *loop, Switchboard *board, Error *err);

/* Takes the client that is waiting on `listener`. */
void web_accept(Web *web, uv_stream_t *listener);

/* Once the board is closing: lets each WebSocket close when its output is written. */
void web_finish(Web *web);

/* Closes the clients. Free it after the loop has run out. */
void web_close(Web *web);
void web_free(Web *web);
