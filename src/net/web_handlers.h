/* The handlers of libwebsockets' callbacks, for HTTP and WebSocket. Internal to net/web.h. */
#pragma once
#include <libwebsockets.h>

#include "net/connection.h"
#include "net/web_settings.h"

enum { MAX_HEADER_LENGTH = 300 };

/* One client's state, which libwebsockets allocates zeroed. */
typedef struct {
    struct lws *wsi;
    Connection *connection; /* of a WebSocket */
    Buffer input, output, body;
    bool is_responding; /* with `unsent` */
    Bytes unsent;       /* of `output`, `body` or the page */
    Bytes message;      /* what is left of the one being sent in pieces */
} WebClient;

/* Each returns what a libwebsockets callback should. */
int http_handle(ConnectionSet *connections, struct lws *wsi, enum lws_callback_reasons reason,
                WebClient *client);
int http_check_upgrade(struct lws *wsi, char *protocol);
int websocket_handle(ConnectionSet *connections, struct lws *wsi, enum lws_callback_reasons reason,
                     WebClient *client, Bytes piece);

/* Whether a browser, if it is one, is showing a page from this daemon, this machine or an allowed
 * origin. Any other page could otherwise drive a daemon on its visitor's loopback. */
bool http_is_trusted(struct lws *wsi);

/* The token of the request's Authorization header, or an empty one. */
Secret http_token(struct lws *wsi);

/* The role that that gives; ACCESS_NONE for a view's. */
AccessRole http_role(ConnectionSet *connections, struct lws *wsi);

const WebSettings *web_settings(struct lws *wsi);

/* Writes a piece from the front of `bytes`, and advances it. Returns false if the client has
 * gone. */
bool web_write(struct lws *wsi, Bytes *bytes, enum lws_write_protocol more,
               enum lws_write_protocol last);
