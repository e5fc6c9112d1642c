#include "stream/access.h"

#include <ctype.h>
#include <stdatomic.h>
#include <string.h>

#include "base/memory.h"

struct Access {
    atomic_bool locked; /* for no longer than a token takes to compare */
    Secret tokens[ACCESS_ROLES], model_key;
};

static void lock(Access *access)
{
    while (atomic_exchange(&access->locked, true)) {
    }
}

static void unlock(Access *access)
{
    access->locked = false;
}

Access *access_new(void)
{
    return memory_new(sizeof(Access));
}

void access_free(Access *access)
{
    explicit_bzero(access, sizeof *access);
    free(access);
}

bool secret_parse(Bytes text, Secret *secret, Error *err)
{
    static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";
    size_t start = bytes_start_with(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0,
           end = text.size;
    while (start < end && isspace(text.data[start]))
        start++;
    while (start < end && isspace(text.data[end - 1]))
        end--;
    bool valid = end - start >= MIN_TOKEN_LENGTH && end - start <= MAX_TOKEN_LENGTH;
    for (size_t i = start; valid && i < end; i++)
        valid = isgraph(text.data[i]);
    if (!valid)
        return FAIL(err,
                    "a token must be %d to %d ASCII characters without spaces; make one with "
                    "'openssl rand -hex 16'",
                    MIN_TOKEN_LENGTH, MAX_TOKEN_LENGTH);
    *secret = (Secret){0};
    memcpy(secret->text, text.data + start, end - start);
    return true;
}

static bool secret_matches(const Secret *secret, const char *text)
{
    size_t length = strnlen(text, sizeof secret->text);
    volatile unsigned difference = !secret->text[0];
    for (size_t i = 0; i < sizeof secret->text; i++)
        difference |= (unsigned char)(secret->text[i] ^ (i < length ? text[i] : 0));
    return !difference;
}

void access_set_tokens(Access *access, const Secret *control, const Secret *watch,
                       const Secret *new_key)
{
    const Secret tokens[ACCESS_ROLES] = {[ACCESS_CONTROL] = *control, [ACCESS_WATCH] = *watch};
    lock(access);
    if (memcmp(access->tokens, tokens, sizeof tokens) != 0)
        access->model_key = control->text[0] || watch->text[0] ? *new_key : (Secret){0};
    memcpy(access->tokens, tokens, sizeof tokens);
    unlock(access);
}

Secret access_model_key(Access *access)
{
    lock(access);
    Secret key = access->model_key;
    unlock(access);
    return key;
}

bool access_needs_token(Access *access)
{
    return access_model_key(access).text[0] != 0;
}

bool access_is_model_key(Access *access, const char *key)
{
    Secret own = access_model_key(access);
    return secret_matches(&own, key);
}

AccessRole access_role_of(Access *access, const char *token)
{
    lock(access);
    bool controls = secret_matches(&access->tokens[ACCESS_CONTROL], token),
         watches = secret_matches(&access->tokens[ACCESS_WATCH], token);
    unlock(access);
    return controls ? ACCESS_CONTROL : watches ? ACCESS_WATCH : ACCESS_NONE;
}

const char *role_name(AccessRole role)
{
    return role == ACCESS_CONTROL ? "control" : role == ACCESS_WATCH ? "watch" : "none";
}
