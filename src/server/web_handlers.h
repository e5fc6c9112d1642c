/* What the files behind server/web.h share. */
#pragma once
#include <libwebsockets.h>

#include "server/connection.h"

/* One client's state, which libwebsockets allocates zeroed. */
typedef struct {
    struct lws *link;
    Connection *connection; /* of a WebSocket */
    Buffer input, output, model;
    Bytes unsent;  /* of `output`, `model` or the page */
    Bytes message; /* what is left of the one being sent in pieces */
} WebClient;

/* Each returns what a libwebsockets callback should. */
int http_handle(Switchboard *board, struct lws *link, enum lws_callback_reasons reason,
                WebClient *client);
int http_refuse(struct lws *link, unsigned status);
int websocket_handle(Switchboard *board, struct lws *link, enum lws_callback_reasons reason,
                     WebClient *client, Bytes piece);

/* Whether a browser, if it is one, is showing a page from this daemon or this machine. Any other
 * page could otherwise drive a daemon on its visitor's loopback. */
bool http_is_trusted(struct lws *link);

/* Writes the front of `bytes`, and takes that off. Returns false if the client has gone. */
bool web_write(struct lws *link, Bytes *bytes, enum lws_write_protocol more,
               enum lws_write_protocol last);
