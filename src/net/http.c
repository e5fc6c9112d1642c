/* Plain HTTP: the viewer, health, metrics, the models that loaded characters use, and no other
 * file. */
#include <string.h>

#include "base/hash.h"
#include "base/path.h"
#include "net/http_gate.h"
#include "net/http_response.h"
#include "net/metrics.h"
#include "net/viewer_page.h"
#include "os/file.h"
#include "rpc/model_url.h"

enum { MAX_ROUTE_LENGTH = 4096 };

/* A browser does not tell its page why it was refused, so this logs the reason. */
static int refuse_untrusted(struct lws *wsi)
{
    static LogThrottle throttle;
    char origin[MAX_HEADER_LENGTH] = "", host[MAX_HEADER_LENGTH] = "";
    lws_hdr_copy(wsi, origin, sizeof origin, WSI_TOKEN_ORIGIN);
    lws_hdr_copy(wsi, host, sizeof host, WSI_TOKEN_HOST);
    Error line;
    if (strcmp(origin, "null") == 0)
        error_format(&line,
                     "refused a page with no origin, such as a file; serve it from localhost");
    else
        error_format(
            &line,
            "refused a request for '%s'%s%s; if that site is yours, name it with --allow-origin",
            host, *origin ? " from a page of " : "", origin);
    log_throttled(&throttle, line.message);
    return http_refuse(wsi, HTTP_STATUS_FORBIDDEN,
                       "The daemon needs --allow-origin for this site.");
}

/* For the heads that net/http_gate.h has not seen. The library can tell only of headers it knows.
 */
static bool is_head_too_long(struct lws *wsi)
{
    int length = 0;
    for (enum lws_token_indexes token = 0; token < WSI_TOKEN_COUNT; token++)
        length += lws_hdr_total_length(wsi, token);
    return length > MAX_HTTP_HEAD;
}

/* Returns 0 if the request may go on. */
static int refuse_if_unfit(struct lws *wsi)
{
    enum { STATUS_HEADERS_TOO_LARGE = 431 };
    if (is_head_too_long(wsi))
        return http_refuse(wsi, STATUS_HEADERS_TOO_LARGE, HEAD_TOO_LONG);
    return http_is_trusted(wsi) ? 0 : refuse_untrusted(wsi);
}

/* The library would switch to HTTP/2, and then lose the request. It reads the name again after
 * this, and answers in HTTP/1.1 if it is none that it knows. */
int http_check_upgrade(struct lws *wsi, char *protocol)
{
    if (strcasecmp(protocol, "websocket") == 0)
        return refuse_if_unfit(wsi);
    /* It has refused any other already. */
    if (strcasecmp(protocol, "h2c") != 0)
        return -1;
    *protocol = '-';
    return 0;
}

static int send_viewer(struct lws *wsi, WebClient *client)
{
    static uint64_t version;
    Bytes page = viewer_page();
    version = version ? version : hash_bytes(0, page.data, page.size);
    return http_respond(
        wsi, client,
        (HttpResponse){HTTP_STATUS_OK, "text/html; charset=utf-8", page, .version = version});
}

static int send_health(ConnectionSet *connections, struct lws *wsi, WebClient *client)
{
    const char *health = metrics_health(connections);
    return http_send_line(
        wsi, client, strcmp(health, "ok") == 0 ? HTTP_STATUS_OK : HTTP_STATUS_SERVICE_UNAVAILABLE,
        health);
}

static int send_metrics(ConnectionSet *connections, struct lws *wsi, WebClient *client)
{
    client->body.size = 0;
    metrics_write(connections, &client->body);
    return http_respond(wsi, client,
                        (HttpResponse){HTTP_STATUS_OK, "text/plain; version=0.0.4; charset=utf-8",
                                       .body = buffer_bytes(&client->body)});
}

static const char *content_type(const char *path)
{
    static const char *const types[][2] = {
        {".glb", "model/gltf-binary"}, {".gltf", "model/gltf+json"}, {".png", "image/png"},
        {".jpg", "image/jpeg"},        {".jpeg", "image/jpeg"},      {".webp", "image/webp"}};
    for (int i = 0; i < COUNT_OF(types); i++) {
        if (path_has_ending(path, types[i][0]))
            return types[i][1];
    }
    return "application/octet-stream";
}

static int send_model_file(struct lws *wsi, WebClient *client, const char *path)
{
    Bytes made = buffer_bytes(&client->body);
    return http_respond(
        wsi, client,
        (HttpResponse){
            HTTP_STATUS_OK, content_type(made.size ? ".glb" : path), made, made.size ? NULL : path,
            made.size ? hash_bytes(0, made.data, made.size) : file_stamp(path), .is_shared = true});
}

/* The library splits the path at each & and ; as if it were a query. */
static void read_route(struct lws *wsi, enum lws_token_indexes method, char *route, int size)
{
    int used = 0, length;
    for (int piece = 0;
         used < size - 1 &&
         (length = lws_hdr_copy_fragment(wsi, route + used, size - used - 1, method, piece)) >= 0;
         piece++) {
        used += length;
        route[used++] = '&';
    }
    route[MAX(used - 1, 0)] = 0;
}

/* Takes the key to the models off the front of a route. It is empty if there is none. */
static Secret take_model_key(const char **route)
{
    Secret key = {0};
    if (strncmp(*route, MODEL_KEY_PREFIX, strlen(MODEL_KEY_PREFIX)) != 0)
        return key;
    const char *start = *route + strlen(MODEL_KEY_PREFIX), *rest = strchr(start, '/');
    if (!rest || rest - start > MAX_TOKEN_LENGTH)
        return key;
    memcpy(key.text, start, (size_t)(rest - start));
    *route = rest;
    return key;
}

/* `world` is NULL for any. */
static int send_model(ConnectionSet *connections, struct lws *wsi, WebClient *client,
                      const char *world, const char *route)
{
    client->body.size = 0;
    char *path = registry_find_model_file(connections->registry, world, route, &client->body);
    int status =
        path && (client->body.size || file_exists(path))
            ? send_model_file(wsi, client, path)
            : http_refuse(
                  wsi, HTTP_STATUS_NOT_FOUND,
                  "There are only /, /health, /metrics, and the model_url of character.describe.");
    free(path);
    return status;
}

/* A view's key or token opens its world's models, and nothing else. */
static int answer_guarded(ConnectionSet *connections, struct lws *wsi, WebClient *client,
                          const char *route)
{
    Access *access = connections->access;
    const char *rest = route;
    Secret key = take_model_key(&rest), token = http_token(wsi);
    if (access_is_model_key(access, key.text))
        return send_model(connections, wsi, client, NULL, rest);
    char *world = access_world_of(access, key.text[0] ? key.text : token.text);
    if (!world && http_role(connections, wsi) == ACCESS_NONE)
        return http_send_line(wsi, client, HTTP_STATUS_UNAUTHORIZED,
                              "this needs a token, in the header 'Authorization: Bearer TOKEN'");
    int status =
        strcmp(route, "/metrics") != 0
            ? send_model(connections, wsi, client, world, world ? rest : route)
        : world ? http_send_line(wsi, client, HTTP_STATUS_FORBIDDEN, "this needs the watch token")
                : send_metrics(connections, wsi, client);
    free(world);
    return status;
}

static int answer(ConnectionSet *connections, struct lws *wsi, WebClient *client)
{
    if (refuse_if_unfit(wsi))
        return -1;
    enum lws_token_indexes method =
        lws_hdr_total_length(wsi, WSI_TOKEN_GET_URI) ? WSI_TOKEN_GET_URI : WSI_TOKEN_HEAD_URI;
    if (!lws_hdr_total_length(wsi, method))
        return http_refuse(
            wsi, HTTP_STATUS_METHOD_NOT_ALLOWED,
            "Only GET and HEAD are served. Send JSON-RPC over a WebSocket here, or to a tcp:// "
            "address, as 'animd call' does.");
    char route[MAX_ROUTE_LENGTH];
    read_route(wsi, method, route, sizeof route);
    if (strcmp(route, "/") == 0 || strcmp(route, "/index.html") == 0)
        return send_viewer(wsi, client);
    if (strcmp(route, "/health") == 0)
        return send_health(connections, wsi, client);
    if (connections->closing)
        return http_refuse(wsi, HTTP_STATUS_SERVICE_UNAVAILABLE, "The daemon is stopping.");
    return answer_guarded(connections, wsi, client, route);
}

int http_handle(ConnectionSet *connections, struct lws *wsi, enum lws_callback_reasons reason,
                WebClient *client)
{
    return reason == LWS_CALLBACK_HTTP ? answer(connections, wsi, client)
                                       : http_send_more(wsi, client);
}
