/* Plain HTTP: the viewer, health, metrics, the models that loaded characters use, and no other
 * file. */
#include <string.h>

#include "base/path.h"
#include "net/metrics.h"
#include "net/viewer_page.h"
#include "net/web_handlers.h"
#include "os/file.h"
#include "rpc/model_url.h"

enum { MAX_ROUTE_LENGTH = 4096 };

static int complete(struct lws *wsi)
{
    return lws_http_transaction_completed(wsi) ? -1 : 0;
}

/* `advice` is HTML. */
static int refuse(struct lws *wsi, unsigned status, const char *advice)
{
    lws_return_http_status(wsi, status, advice);
    return -1;
}

/* A browser does not tell its page why it was refused, so this logs the reason. */
int http_refuse_untrusted(struct lws *wsi)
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
    return refuse(wsi, HTTP_STATUS_FORBIDDEN, "The daemon needs --allow-origin for this site.");
}

static bool add_header(struct lws *wsi, const char *name, const char *value, uint8_t **at,
                       uint8_t *end)
{
    return !lws_add_http_header_by_name(wsi, (const uint8_t *)name, (const uint8_t *)value,
                                        (int)strlen(value), at, end);
}

static int send_body(struct lws *wsi, WebClient *client, unsigned status, const char *type,
                     Bytes body)
{
    uint8_t headers[LWS_PRE + 1024], *start = headers + LWS_PRE, *at = start,
                                     *end = headers + sizeof headers;
    client->unsent = body;
    if (lws_add_http_common_headers(wsi, status, type, client->unsent.size, &at, end) ||
        !add_header(wsi, "cache-control:", "no-cache", &at, end) ||
        (status == HTTP_STATUS_UNAUTHORIZED &&
         !add_header(wsi, "www-authenticate:", "Bearer", &at, end)) ||
        !add_header(wsi, "x-content-type-options:", "nosniff", &at, end) ||
        !add_header(wsi, "x-frame-options:", "DENY", &at, end) ||
        lws_finalize_write_http_header(wsi, start, &at, end))
        return -1;
    lws_callback_on_writable(wsi);
    return 0;
}

static int send_line(struct lws *wsi, WebClient *client, unsigned status, const char *line)
{
    client->body.size = 0;
    buffer_add_format(&client->body, "%s\n", line);
    return send_body(wsi, client, status, "text/plain; charset=utf-8", buffer_bytes(&client->body));
}

static int send_health(ConnectionSet *connections, struct lws *wsi, WebClient *client)
{
    const char *health = metrics_health(connections);
    return send_line(wsi, client,
                     strcmp(health, "ok") == 0 ? HTTP_STATUS_OK : HTTP_STATUS_SERVICE_UNAVAILABLE,
                     health);
}

static int send_metrics(ConnectionSet *connections, struct lws *wsi, WebClient *client)
{
    client->body.size = 0;
    metrics_write(connections, &client->body);
    return send_body(wsi, client, HTTP_STATUS_OK, "text/plain; version=0.0.4; charset=utf-8",
                     buffer_bytes(&client->body));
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
    char origin[MAX_HEADER_LENGTH] = "";
    uint8_t room[LWS_PRE + 1024], *headers = room + LWS_PRE, *at = headers,
                                  *end = room + sizeof room;
    lws_hdr_copy(wsi, origin, sizeof origin, WSI_TOKEN_ORIGIN);
    client->unsent = buffer_bytes(&client->body);
    if (client->unsent.size &&
        lws_add_http_common_headers(wsi, HTTP_STATUS_OK, content_type(".glb"), client->unsent.size,
                                    &at, end))
        return -1;
    if (!add_header(wsi, "cache-control:", "no-cache", &at, end) ||
        !add_header(wsi, "x-content-type-options:", "nosniff", &at, end) ||
        (origin[0] && !add_header(wsi, "access-control-allow-origin:", origin, &at, end)))
        return -1;
    if (client->unsent.size) {
        lws_callback_on_writable(wsi);
        return lws_finalize_write_http_header(wsi, headers, &at, end) ? -1 : 0;
    }
    int status = lws_serve_http_file(wsi, path, content_type(path), (const char *)headers,
                                     (int)(at - headers));
    return status < 0 ? -1 : status > 0 ? complete(wsi) : 0;
}

/* The library splits the path at each & and ; as if it were a query. */
static void read_route(struct lws *wsi, char *route, int size)
{
    int used = 0, length;
    for (int piece = 0;
         used < size - 1 && (length = lws_hdr_copy_fragment(wsi, route + used, size - used - 1,
                                                            WSI_TOKEN_GET_URI, piece)) >= 0;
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
            : refuse(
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
        return send_line(wsi, client, HTTP_STATUS_UNAUTHORIZED,
                         "this needs a token, in the header 'Authorization: Bearer TOKEN'");
    int status = strcmp(route, "/metrics") != 0
                     ? send_model(connections, wsi, client, world, world ? rest : route)
                 : world
                     ? send_line(wsi, client, HTTP_STATUS_FORBIDDEN, "this needs the watch token")
                     : send_metrics(connections, wsi, client);
    free(world);
    return status;
}

static int answer(ConnectionSet *connections, struct lws *wsi, WebClient *client)
{
    if (!http_is_trusted(wsi))
        return http_refuse_untrusted(wsi);
    if (!lws_hdr_total_length(wsi, WSI_TOKEN_GET_URI))
        return refuse(wsi, HTTP_STATUS_METHOD_NOT_ALLOWED,
                      "Only GET is served. Send JSON-RPC over a WebSocket here, or to a tcp:// "
                      "address, as 'animd call' does.");
    char route[MAX_ROUTE_LENGTH];
    read_route(wsi, route, sizeof route);
    if (strcmp(route, "/") == 0 || strcmp(route, "/index.html") == 0)
        return send_body(wsi, client, HTTP_STATUS_OK, "text/html; charset=utf-8", viewer_page());
    if (strcmp(route, "/health") == 0)
        return send_health(connections, wsi, client);
    if (connections->closing)
        return refuse(wsi, HTTP_STATUS_SERVICE_UNAVAILABLE, "The daemon is stopping.");
    return answer_guarded(connections, wsi, client, route);
}

int http_handle(ConnectionSet *connections, struct lws *wsi, enum lws_callback_reasons reason,
                WebClient *client)
{
    if (reason == LWS_CALLBACK_HTTP)
        return answer(connections, wsi, client);
    if (!client || !client->unsent.size)
        return 0;
    if (!web_write(wsi, &client->unsent, LWS_WRITE_HTTP, LWS_WRITE_HTTP_FINAL))
        return -1;
    if (client->unsent.size)
        return lws_callback_on_writable(wsi) < 0;
    buffer_free(&client->body);
    return complete(wsi);
}
