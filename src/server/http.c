/* Plain HTTP: the viewer, the models that loaded characters use, and no other file. */
#include <string.h>

#include "asset/file.h"
#include "server/viewer_page.h"
#include "server/web_handlers.h"

enum { LONGEST_HEADER = 300, LONGEST_ROUTE = 4096 };

/* The host in "host", "host:port" or "[address]:port". */
static void cut_to_host(char *authority, char **host)
{
    *host = authority + (authority[0] == '[');
    (*host)[strcspn(*host, authority[0] == '[' ? "]" : ":")] = 0;
}

static bool is_numeric(const char *host)
{
    struct in6_addr parsed;
    return uv_inet_pton(AF_INET, host, &parsed) == 0 || uv_inet_pton(AF_INET6, host, &parsed) == 0;
}

static bool is_loopback(const char *host)
{
    /* A listener on [::] sees IPv4 addresses in this form. */
    if (strncmp(host, "::ffff:", 7) == 0)
        host += 7;
    return strcasecmp(host, "localhost") == 0 || strcmp(host, "::1") == 0 ||
           (strncmp(host, "127.", 4) == 0 && is_numeric(host));
}

bool http_is_trusted(struct lws *link)
{
    char origin[LONGEST_HEADER], asked[LONGEST_HEADER], local[LONGEST_HEADER] = "", *host;
    if (lws_hdr_copy(link, origin, sizeof origin, WSI_TOKEN_ORIGIN) < 0 ||
        lws_hdr_copy(link, asked, sizeof asked, WSI_TOKEN_HOST) < 0)
        return false;
    char *page = strstr(origin, "://");
    bool trusted = !origin[0] || (page && strcmp(page + 3, asked) == 0);
    if (!trusted && page) {
        cut_to_host(page + 3, &host);
        trusted = is_loopback(host);
    }
    /* On loopback, any other name is one that somebody has pointed here. */
    struct sockaddr_storage address = {0};
    socklen_t size = sizeof address;
    if (getsockname(lws_get_socket_fd(link), (struct sockaddr *)&address, &size) == 0)
        uv_ip_name((struct sockaddr *)&address, local, sizeof local);
    cut_to_host(asked, &host);
    return trusted && (!is_loopback(local) || !host[0] || is_numeric(host) || is_loopback(host));
}

static int complete(struct lws *link)
{
    return lws_http_transaction_completed(link) ? -1 : 0;
}

int http_refuse(struct lws *link, unsigned status)
{
    lws_return_http_status(link, status, NULL);
    return -1;
}

static bool add_header(struct lws *link, const char *name, const char *value, uint8_t **at,
                       uint8_t *end)
{
    return !lws_add_http_header_by_name(link, (const uint8_t *)name, (const uint8_t *)value,
                                        (int)strlen(value), at, end);
}

static int send_viewer(struct lws *link, WebClient *client)
{
    uint8_t headers[LWS_PRE + 1024], *start = headers + LWS_PRE, *at = start,
                                     *end = headers + sizeof headers;
    client->unsent = viewer_page();
    if (lws_add_http_common_headers(link, HTTP_STATUS_OK, "text/html; charset=utf-8",
                                    client->unsent.size, &at, end) ||
        !add_header(link, "cache-control:", "no-cache", &at, end) ||
        !add_header(link, "x-frame-options:", "DENY", &at, end) ||
        lws_finalize_write_http_header(link, start, &at, end))
        return -1;
    lws_callback_on_writable(link);
    return 0;
}

static const char *content_type(const char *path)
{
    static const char *const types[][2] = {
        {".glb", "model/gltf-binary"}, {".gltf", "model/gltf+json"}, {".png", "image/png"},
        {".jpg", "image/jpeg"},        {".jpeg", "image/jpeg"},      {".webp", "image/webp"}};
    const char *extension = strrchr(path, '.');
    for (int i = 0; extension && i < COUNT_OF(types); i++) {
        if (strcasecmp(extension, types[i][0]) == 0)
            return types[i][1];
    }
    return "application/octet-stream";
}

static int send_model_file(struct lws *link, WebClient *client, const char *path)
{
    char origin[LONGEST_HEADER] = "";
    uint8_t room[LWS_PRE + 1024], *headers = room + LWS_PRE, *at = headers,
                                  *end = room + sizeof room;
    lws_hdr_copy(link, origin, sizeof origin, WSI_TOKEN_ORIGIN);
    client->unsent = buffer_bytes(&client->model);
    if (client->unsent.size &&
        lws_add_http_common_headers(link, HTTP_STATUS_OK, content_type(".glb"), client->unsent.size,
                                    &at, end))
        return -1;
    if (!add_header(link, "cache-control:", "no-cache", &at, end) ||
        !add_header(link, "x-content-type-options:", "nosniff", &at, end) ||
        (origin[0] && !add_header(link, "access-control-allow-origin:", origin, &at, end)))
        return -1;
    if (client->unsent.size) {
        lws_callback_on_writable(link);
        return lws_finalize_write_http_header(link, headers, &at, end) ? -1 : 0;
    }
    int status = lws_serve_http_file(link, path, content_type(path), (const char *)headers,
                                     (int)(at - headers));
    return status < 0 ? -1 : status > 0 ? complete(link) : 0;
}

/* The library splits the path at each & and ; as if it were a query. */
static void read_route(struct lws *link, char *route, int size)
{
    int used = 0, length;
    for (int piece = 0;
         used < size - 1 && (length = lws_hdr_copy_fragment(link, route + used, size - used - 1,
                                                            WSI_TOKEN_GET_URI, piece)) >= 0;
         piece++) {
        used += length;
        route[used++] = '&';
    }
    route[MAX(used - 1, 0)] = 0;
}

static int answer(Switchboard *board, struct lws *link, WebClient *client)
{
    if (!http_is_trusted(link))
        return http_refuse(link, HTTP_STATUS_FORBIDDEN);
    if (!lws_hdr_total_length(link, WSI_TOKEN_GET_URI))
        return http_refuse(link, HTTP_STATUS_METHOD_NOT_ALLOWED);
    char route[LONGEST_ROUTE];
    read_route(link, route, sizeof route);
    if (strcmp(route, "/") == 0 || strcmp(route, "/index.html") == 0)
        return send_viewer(link, client);
    client->model.size = 0;
    char *path =
        board->closing ? NULL : registry_find_model_file(board->registry, route, &client->model);
    int status = path && file_exists(path) ? send_model_file(link, client, path)
                                           : http_refuse(link, HTTP_STATUS_NOT_FOUND);
    free(path);
    return status;
}

int http_handle(Switchboard *board, struct lws *link, enum lws_callback_reasons reason,
                WebClient *client)
{
    if (reason == LWS_CALLBACK_HTTP)
        return answer(board, link, client);
    if (!client || !client->unsent.size)
        return 0;
    if (!web_write(link, &client->unsent, LWS_WRITE_HTTP, LWS_WRITE_HTTP_FINAL))
        return -1;
    if (!client->unsent.size)
        return complete(link);
    lws_callback_on_writable(link);
    return 0;
}
