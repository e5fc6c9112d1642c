/* Who may do what: the daemon's tokens, and the roles that they give. Any thread may use it. */
#pragma once
#include "base/buffer.h"
#include "base/error.h"

/* Each may do all that those before it may. */
typedef enum { ACCESS_NONE, ACCESS_WATCH, ACCESS_CONTROL, ACCESS_ROLES } AccessRole;

enum { MIN_TOKEN_LENGTH = 16, MAX_TOKEN_LENGTH = 255 };

typedef struct {
    char text[MAX_TOKEN_LENGTH + 1]; /* all zeroes after its end; empty if there is none */
} Secret;

typedef struct Access Access;

Access *access_new(void);
void access_free(Access *access);

/* Takes `text` without the white space around it. The error does not quote it. */
bool secret_parse(Bytes text, Secret *secret, Error *err);

/* Either may be empty. With both empty, nobody needs a token. `new_key` is random. */
void access_set_tokens(Access *access, const Secret *control, const Secret *watch,
                       const Secret *new_key);
bool access_needs_token(Access *access);

/* Takes the same time whatever the tokens are. */
AccessRole access_role_of(Access *access, const char *token);

/* A random text that stands in for a token in models' URLs, since loaders of models and images
 * often cannot send a header. It changes with the tokens, and is empty when there are none. */
Secret access_model_key(Access *access);
bool access_is_model_key(Access *access, const char *key);

const char *role_name(AccessRole role);
