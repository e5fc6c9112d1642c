#include "stream/access.h"

#include <assert.h>
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "base/hash.h"
#include "os/mutex.h"
#include "os/random.h"

/* A view's token is this, its key to the models, and as many digits again. */
#define VIEW_PREFIX "view-"
enum { KEY_LENGTH = 32, KEY_START = sizeof VIEW_PREFIX - 1, GRANT_BUCKETS = 4096 };

struct Access {
    Mutex lock;
    Secret tokens[ACCESS_ROLES], model_key;
    Grant *grants[GRANT_BUCKETS]; /* by a hash of the key */
};

Access *access_new(void)
{
    Access *access = memory_new(sizeof *access);
    mutex_init(&access->lock);
    return access;
}

void access_free(Access *access)
{
    mutex_free(&access->lock);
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
    mutex_lock(&access->lock);
    if (memcmp(access->tokens, tokens, sizeof tokens) != 0)
        access->model_key = control->text[0] || watch->text[0] ? *new_key : (Secret){0};
    memcpy(access->tokens, tokens, sizeof tokens);
    mutex_unlock(&access->lock);
}

Secret access_model_key(Access *access)
{
    mutex_lock(&access->lock);
    Secret key = access->model_key;
    mutex_unlock(&access->lock);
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
    mutex_lock(&access->lock);
    bool controls = secret_matches(&access->tokens[ACCESS_CONTROL], token),
         watches = secret_matches(&access->tokens[ACCESS_WATCH], token);
    mutex_unlock(&access->lock);
    return controls ? ACCESS_CONTROL : watches ? ACCESS_WATCH : ACCESS_NONE;
}

Secret secret_random(void)
{
    uint8_t bytes[KEY_LENGTH / 2];
    random_bytes(bytes, sizeof bytes);
    Secret key = {0};
    for (size_t i = 0; i < sizeof bytes; i++)
        snprintf(key.text + 2 * i, 3, "%02x", bytes[i]);
    return key;
}

bool is_view_token(const char *token)
{
    return strncmp(token, VIEW_PREFIX, KEY_START) == 0 &&
           strlen(token) == KEY_START + 2 * KEY_LENGTH;
}

bool grant_has_token(const Grant *grant, const char *token)
{
    return secret_matches(&grant->token, token);
}

Secret grant_model_key(const Grant *grant)
{
    Secret key = {0};
    memcpy(key.text, grant->token.text + KEY_START, KEY_LENGTH);
    return key;
}

static Grant **bucket_of(Access *access, const char *key)
{
    return &access->grants[hash_bytes(0, key, KEY_LENGTH) % GRANT_BUCKETS];
}

/* Takes a view's token or its key. Needs the lock. */
static Grant *find_grant(Access *access, const char *text)
{
    bool is_token = is_view_token(text);
    if (!is_token && strlen(text) != KEY_LENGTH)
        return NULL;
    Grant *grant = *bucket_of(access, is_token ? text + KEY_START : text);
    for (; grant; grant = grant->next) {
        Secret wanted = is_token ? grant->token : grant_model_key(grant);
        if (secret_matches(&wanted, text))
            break;
    }
    return grant;
}

Grant *access_grant(Access *access, const char *world, const char *view, const char *token)
{
    assert(!token || is_view_token(token));
    Grant *grant = memory_new(sizeof *grant);
    grant->world = memory_copy_text(world);
    grant->view = memory_copy_text(view);
    char *text = grant->token.text;
    if (token)
        snprintf(text, sizeof grant->token.text, "%s", token);
    else
        snprintf(text, sizeof grant->token.text, VIEW_PREFIX "%.32s%.32s", secret_random().text,
                 secret_random().text);
    mutex_lock(&access->lock);
    Grant **bucket = bucket_of(access, text + KEY_START);
    grant->next = *bucket;
    *bucket = grant;
    mutex_unlock(&access->lock);
    return grant;
}

static void free_if_unused(Grant *grant)
{
    if (!grant->revoked || grant->players.count)
        return;
    free(grant->world);
    free(grant->view);
    free(grant->players.items);
    explicit_bzero(grant, sizeof *grant);
    free(grant);
}

void access_revoke(Access *access, Grant *grant)
{
    mutex_lock(&access->lock);
    Grant **link = bucket_of(access, grant->token.text + KEY_START);
    while (*link != grant)
        link = &(*link)->next;
    *link = grant->next;
    grant->revoked = true;
    for (int i = 0; i < grant->players.count; i++)
        grant->players.items[i]->dismiss(grant->players.items[i]);
    free_if_unused(grant);
    mutex_unlock(&access->lock);
}

static int count_open(const Grant *grant)
{
    int count = 0;
    for (int i = 0; i < grant->players.count; i++)
        count += !grant->players.items[i]->has_closed;
    return count;
}

bool access_join(Access *access, const char *token, Player *player, const Limits *limits,
                 Error *err)
{
    assert(is_view_token(token) && !player->grant);
    mutex_lock(&access->lock);
    Grant *grant = find_grant(access, token);
    bool joins = grant ? limit_allows(limits, LIMIT_PLAYER_CONNECTIONS, count_open(grant) + 1, err)
                       : FAIL(err, WRONG_TOKEN);
    if (grant && joins) {
        LIST_PUSH(grant->players, player);
        player->grant = grant;
    }
    mutex_unlock(&access->lock);
    return joins;
}

void access_leave(Access *access, Player *player)
{
    Grant *grant = player->grant;
    if (!grant)
        return;
    mutex_lock(&access->lock);
    int at = 0;
    while (grant->players.items[at] != player)
        at++;
    grant->players.items[at] = grant->players.items[--grant->players.count];
    free_if_unused(grant);
    mutex_unlock(&access->lock);
}

char *access_world_of(Access *access, const char *token_or_key)
{
    mutex_lock(&access->lock);
    const Grant *grant = find_grant(access, token_or_key);
    char *world = grant ? memory_copy_text(grant->world) : NULL;
    mutex_unlock(&access->lock);
    return world;
}

const char *role_name(AccessRole role)
{
    static const char *const names[ACCESS_ROLES] = {"none", "player", "watch", "control"};
    return names[role];
}
