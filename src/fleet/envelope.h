/* The envelope of JSON-RPC messages (id, method and world), for code that routes them without
 * running them. */
#pragma once
#include "io/json_read.h"

/* Writes an error in reply to a request, or to each of a batch. `message` may be NULL. */
void envelope_write_error(Buffer *out, const cJSON *message, int code, const char *text);

/* Leaves the reply's result open, as an object. */
void envelope_open_result(Buffer *out, const cJSON *request);
void envelope_close_result(Buffer *out);

/* These give "" and NULL where there is none. */
const char *envelope_method(const cJSON *request);
const cJSON *envelope_param(const cJSON *request, const char *name);

/* Sets the param `world` of every request. Fails if one is about another world, or about the
 * fleet. */
bool envelope_confine(cJSON *message, const char *world, Error *err);
