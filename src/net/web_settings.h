/* The operator's settings for the http:// and https:// addresses. */
#pragma once

typedef struct {
    const char *certificate, *key; /* paths of PEM files, for https:// */
    const char *const *origins;    /* of other sites whose pages may connect */
    int origin_count;
} WebSettings;
