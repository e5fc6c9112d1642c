#include "net/http_response.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    struct lws *wsi;
    uint8_t *start, *at, *end;
    bool failed;
    uint8_t room[LWS_PRE + 1024];
} HeaderWriter;

static void begin_headers(HeaderWriter *headers, struct lws *wsi)
{
    headers->wsi = wsi;
    headers->start = headers->at = headers->room + LWS_PRE;
    headers->end = headers->room + sizeof headers->room;
    headers->failed = false;
}

static void add(HeaderWriter *headers, const char *name, const char *value)
{
    headers->failed |=
        lws_add_http_header_by_name(headers->wsi, (const uint8_t *)name, (const uint8_t *)value,
                                    (int)strlen(value), &headers->at, headers->end) != 0;
}

static void add_status(HeaderWriter *headers, const HttpResponse *response)
{
    headers->failed |=
        lws_add_http_common_headers(headers->wsi, response->status, response->type,
                                    response->body.size, &headers->at, headers->end) != 0;
}

static bool send_headers(HeaderWriter *headers)
{
    return !headers->failed && !lws_finalize_write_http_header(headers->wsi, headers->start,
                                                               &headers->at, headers->end);
}

static void add_usual(HeaderWriter *headers, const HttpResponse *response, const char *tag)
{
    char origin[MAX_HEADER_LENGTH] = "";
    lws_hdr_copy(headers->wsi, origin, sizeof origin, WSI_TOKEN_ORIGIN);
    add(headers, "cache-control:", "no-cache");
    add(headers, "x-content-type-options:", "nosniff");
    add(headers, "x-frame-options:", "DENY");
    if (*tag)
        add(headers, "etag:", tag);
    if (response->is_shared)
        add(headers, "vary:", "origin");
    if (response->is_shared && *origin)
        add(headers, "access-control-allow-origin:", origin);
    if (response->status == HTTP_STATUS_UNAUTHORIZED)
        add(headers, "www-authenticate:", "Bearer");
    if (response->status == HTTP_STATUS_METHOD_NOT_ALLOWED)
        add(headers, "allow:", "GET, HEAD");
}

static bool is_head(struct lws *wsi)
{
    return lws_hdr_total_length(wsi, WSI_TOKEN_HEAD_URI) > 0;
}

static int complete(struct lws *wsi)
{
    return lws_http_transaction_completed(wsi) ? -1 : 0;
}

/* Whether a header's list of entity tags has this one (RFC 9110, 8.8.3.2). */
static bool lists_tag(struct lws *wsi, enum lws_token_indexes header, const char *tag, bool weak)
{
    int room = lws_hdr_total_length(wsi, header) + 2;
    char *list = memory_new((size_t)room);
    lws_hdr_copy(wsi, list, room, header);
    const char *found = strstr(list, tag);
    bool is_listed =
        list[strspn(list, " \t")] == '*' || (found && (weak || found == list || found[-1] != '/'));
    free(list);
    return is_listed;
}

static void apply_conditions(struct lws *wsi, HttpResponse *response, const char *tag)
{
    if (lws_hdr_total_length(wsi, WSI_TOKEN_HTTP_IF_MATCH) &&
        !lists_tag(wsi, WSI_TOKEN_HTTP_IF_MATCH, tag, false))
        response->status = HTTP_STATUS_PRECONDITION_FAILED;
    else if (lists_tag(wsi, WSI_TOKEN_HTTP_IF_NONE_MATCH, tag, true))
        response->status = HTTP_STATUS_NOT_MODIFIED;
    else
        return;
    response->body.size = 0;
    response->path = NULL;
}

int http_respond(struct lws *wsi, WebClient *client, HttpResponse response)
{
    char tag[24] = "";
    if (response.version) {
        snprintf(tag, sizeof tag, "\"%016" PRIx64 "\"", response.version);
        apply_conditions(wsi, &response, tag);
    }
    HeaderWriter headers;
    begin_headers(&headers, wsi);
    /* A length in a 304 would have to be that of the body that it stands for. */
    if (response.status == HTTP_STATUS_NOT_MODIFIED)
        headers.failed = lws_add_http_header_status(wsi, response.status, &headers.at, headers.end);
    else if (!response.path)
        add_status(&headers, &response);
    add_usual(&headers, &response, tag);
    if (response.path && !headers.failed) {
        int status =
            lws_serve_http_file(wsi, response.path, response.type, (const char *)headers.start,
                                (int)(headers.at - headers.start));
        return status < 0 ? -1 : status > 0 ? complete(wsi) : 0;
    }
    if (!send_headers(&headers))
        return -1;
    client->unsent = is_head(wsi) ? (Bytes){0} : response.body;
    client->is_responding = true;
    return lws_callback_on_writable(wsi) < 0;
}

int http_send_line(struct lws *wsi, WebClient *client, unsigned status, const char *line)
{
    client->body.size = 0;
    buffer_add_format(&client->body, "%s\n", line);
    return http_respond(
        wsi, client,
        (HttpResponse){status, "text/plain; charset=utf-8", .body = buffer_bytes(&client->body)});
}

int http_refuse(struct lws *wsi, unsigned status, const char *advice)
{
    HttpResponse response = {status, "text/plain; charset=utf-8",
                             .body = {(const uint8_t *)advice, strlen(advice)}};
    HeaderWriter headers;
    begin_headers(&headers, wsi);
    add_status(&headers, &response);
    add_usual(&headers, &response, "");
    add(&headers, "connection:", "close");
    if (send_headers(&headers) && !is_head(wsi))
        web_write(wsi, &response.body, LWS_WRITE_HTTP, LWS_WRITE_HTTP_FINAL);
    return -1;
}

int http_send_more(struct lws *wsi, WebClient *client)
{
    if (!client || !client->is_responding)
        return 0;
    if (client->unsent.size &&
        !web_write(wsi, &client->unsent, LWS_WRITE_HTTP, LWS_WRITE_HTTP_FINAL))
        return -1;
    if (client->unsent.size)
        return lws_callback_on_writable(wsi) < 0;
    client->is_responding = false;
    buffer_free(&client->body);
    return complete(wsi);
}
