/* Writes HTTP responses through libwebsockets, with HEAD and conditional requests. Each function
 * returns what a callback should. */
#pragma once
#include "net/web_handlers.h"

/* A body, which must last until it is sent, or else the path of a file. */
typedef struct {
    unsigned status;
    const char *type;
    Bytes body;
    const char *path;
    uint64_t version; /* for its ETag; 0 for none */
    bool is_shared;   /* with pages of any origin that is trusted */
} HttpResponse;

int http_respond(struct lws *wsi, WebClient *client, HttpResponse response);
int http_send_line(struct lws *wsi, WebClient *client, unsigned status, const char *line);

/* Also ends the connection, so that no body of the request need be read. */
int http_refuse(struct lws *wsi, unsigned status, const char *advice);

/* When the socket is writable. */
int http_send_more(struct lws *wsi, WebClient *client);
