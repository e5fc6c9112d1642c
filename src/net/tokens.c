#include "net/tokens.h"

#include <stdlib.h>
#include <string.h>

#include "os/file.h"

bool token_read(const char *file, const char *variable, Secret *token, Error *err)
{
    *token = (Secret){0};
    if (!file) {
        const char *text = getenv(variable);
        return !text || secret_parse((Bytes){(const uint8_t *)text, strlen(text)}, token, err) ||
               FAIL_IN(err, "%s: ", variable);
    }
    Arena arena = {0};
    Bytes text;
    bool read = file_read(&arena, file, &text, err);
    if (!read)
        error_append(err, "; name a file that holds the token, or set %s", variable);
    read = read && (secret_parse(text, token, err) || FAIL_IN(err, "%.500s: ", file));
    arena_free(&arena);
    return read;
}

bool tokens_load(Access *access, const char *control_file, const char *watch_file, Error *err)
{
    Secret control, watch;
    if (!token_read(control_file, CONTROL_TOKEN_VARIABLE, &control, err) ||
        !token_read(watch_file, WATCH_TOKEN_VARIABLE, &watch, err))
        return false;
    if (control.text[0] && strcmp(control.text, watch.text) == 0)
        return FAIL(err, "the control token and the watch token are the same; make two");
    if (is_view_token(control.text) || is_view_token(watch.text))
        return FAIL(err,
                    "a view's token cannot be the daemon's; make one with 'openssl rand -hex 16'");
    Secret key = secret_random();
    access_set_tokens(access, &control, &watch, &key);
    return true;
}
