/* Who may do what: the daemon's tokens, and the roles that they give. Any thread may use it. */
#pragma once
#include <stdatomic.h>

#include "base/limits.h"
#include "base/memory.h"

/* Each may do all that those before it may. */
typedef enum { ACCESS_NONE, ACCESS_PLAYER, ACCESS_WATCH, ACCESS_CONTROL, ACCESS_ROLES } AccessRole;

enum { MIN_TOKEN_LENGTH = 16, MAX_TOKEN_LENGTH = 255 };

typedef struct {
    char text[MAX_TOKEN_LENGTH + 1]; /* all zeroes after its end; empty if there is none */
} Secret;

#define WRONG_TOKEN "that token is wrong"

typedef struct Access Access;
typedef struct Grant Grant;

/* A connection's part in a grant. */
typedef struct Player Player;
struct Player {
    /* Ends the connection, since its grant has been revoked. It must not use the Access. */
    void (*dismiss)(Player *player);
    Grant *grant;           /* NULL until it joins one */
    atomic_bool has_closed; /* it no longer counts, though it may take a while to leave */
};

/* A view's token. It lives until it has been revoked and its players have left. */
struct Grant {
    char *world, *view; /* these never change, nor does the token */
    Secret token;
    atomic_bool revoked;
    LIST(Player *) players; /* this and `next` are guarded by the Access */
    Grant *next;
};

Access *access_new(void);
void access_free(Access *access);

/* Takes `text` without the white space around it. The error does not quote it. */
bool secret_parse(Bytes text, Secret *secret, Error *err);

/* Either may be empty. With both empty, nobody needs a token. `new_key` is random. */
void access_set_tokens(Access *access, const Secret *control, const Secret *watch,
                       const Secret *new_key);
bool access_needs_token(Access *access);

/* Of the daemon's own tokens. Takes the same time whatever they are. */
AccessRole access_role_of(Access *access, const char *token);

/* A random text that stands in for a token in models' URLs, since loaders of models and images
 * often cannot send a header. It changes with the tokens, and is empty when there are none. */
Secret access_model_key(Access *access);
bool access_is_model_key(Access *access, const char *key);

/* Whether it has the form of one. Such a token is checked even by a daemon that needs none. */
bool is_view_token(const char *token);

/* `token` is one that the view had before, or NULL for a new one. */
Grant *access_grant(Access *access, const char *world, const char *view, const char *token);
/* Dismisses its players. The caller must not use it again. */
void access_revoke(Access *access, Grant *grant);

/* Fails if the token is wrong, or its view has all the connections that it may. */
bool access_join(Access *access, const char *token, Player *player, const Limits *limits,
                 Error *err);
/* Does nothing for one that has not joined. */
void access_leave(Access *access, Player *player);

bool grant_has_token(const Grant *grant, const char *token);
/* As access_model_key, for the models of the grant's world alone. */
Secret grant_model_key(const Grant *grant);

/* The name of the world whose models a view's token or key opens, which the caller frees; or NULL.
 */
char *access_world_of(Access *access, const char *token_or_key);

/* 32 random hexadecimal digits. */
Secret secret_random(void);

const char *role_name(AccessRole role);
