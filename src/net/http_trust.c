/* Checks an HTTP request's Origin, Host and Authorization headers. */
#include <string.h>

#include "net/web_handlers.h"
#include "os/sockets.h"

/* The host in "host", "host:port" or "[address]:port". */
static const char *cut_to_host(char *authority)
{
    char *host = authority + (authority[0] == '[');
    host[strcspn(host, authority[0] == '[' ? "]" : ":")] = 0;
    return host;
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

static const char *authority_of(const char *origin)
{
    const char *separator = strstr(origin, "://");
    return separator ? separator + 3 : "";
}

static bool is_allowed(const WebSettings *settings, const char *origin, const char *authority)
{
    for (int i = 0; i < settings->origin_count; i++) {
        const char *allowed = settings->origins[i];
        if (strcasecmp(origin ? origin : authority, origin ? allowed : authority_of(allowed)) == 0)
            return true;
    }
    return false;
}

static bool is_trusted_page(const WebSettings *settings, char *origin, const char *asked)
{
    const char *page = authority_of(origin);
    return !*origin || is_allowed(settings, origin, NULL) ||
           (*page &&
            (strcmp(page, asked) == 0 || is_loopback(cut_to_host(origin + (page - origin)))));
}

/* Guards against DNS rebinding: on loopback, any other name is one that somebody has pointed
 * here. */
static bool is_trusted_host(const WebSettings *settings, struct lws *wsi, char *asked)
{
    IpAddressText local = {"::1"};
    socket_local_address(lws_get_socket_fd(wsi), &local);
    if (!is_loopback(local.text) || is_allowed(settings, NULL, asked))
        return true;
    const char *host = cut_to_host(asked);
    return !*host || is_numeric(host) || is_loopback(host);
}

bool http_is_trusted(struct lws *wsi)
{
    char origin[MAX_HEADER_LENGTH], asked[MAX_HEADER_LENGTH];
    return lws_hdr_copy(wsi, origin, sizeof origin, WSI_TOKEN_ORIGIN) >= 0 &&
           lws_hdr_copy(wsi, asked, sizeof asked, WSI_TOKEN_HOST) >= 0 &&
           is_trusted_page(web_settings(wsi), origin, asked) &&
           is_trusted_host(web_settings(wsi), wsi, asked);
}

Secret http_token(struct lws *wsi)
{
    static const char SCHEME[] = "Bearer ";
    char header[MAX_HEADER_LENGTH];
    Secret token = {0};
    if (lws_hdr_copy(wsi, header, sizeof header, WSI_TOKEN_HTTP_AUTHORIZATION) > 0 &&
        strncasecmp(header, SCHEME, strlen(SCHEME)) == 0 &&
        strlen(header) - strlen(SCHEME) <= MAX_TOKEN_LENGTH)
        memcpy(token.text, header + strlen(SCHEME), strlen(header) - strlen(SCHEME));
    return token;
}

AccessRole http_role(ConnectionSet *connections, struct lws *wsi)
{
    Secret token = http_token(wsi);
    if (!access_needs_token(connections->access) && !is_view_token(token.text))
        return ACCESS_CONTROL;
    return access_role_of(connections->access, token.text);
}
