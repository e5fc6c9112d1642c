/* Loads access tokens from files or the environment. The command line is no source, since other
 * users can read it. */
#pragma once
#include "stream/access.h"

#define CONTROL_TOKEN_VARIABLE "ANIMD_TOKEN"
#define WATCH_TOKEN_VARIABLE "ANIMD_WATCH_TOKEN"

/* From `file` if that is given, or else from `variable`. With neither, the token is empty. */
bool token_read(const char *file, const char *variable, Secret *token, Error *err);

/* On failure the tokens stay as they were. */
bool tokens_load(Access *access, const char *control_file, const char *watch_file, Error *err);
