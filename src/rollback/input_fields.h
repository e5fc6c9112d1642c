/* Which member of an Input holds each argument of its method, so that one loop can decode, copy or
 * store any input. tools/protocol/input_table.lua generates the table from protocol/openrpc.json.
 */
#pragma once
#include "rollback/input.h"

/* NUMBER, VECTOR and QUATERNION point to 1, 3 and 4 finite doubles. VARS is a datum map. BYTES are
 * base64 in JSON. */
typedef enum {
    INPUT_FIELD_STRING,
    INPUT_FIELD_BOOL,
    INPUT_FIELD_NUMBER,
    INPUT_FIELD_VECTOR,
    INPUT_FIELD_QUATERNION,
    INPUT_FIELD_PARAMS,
    INPUT_FIELD_VARS,
    INPUT_FIELD_DATUM,
    INPUT_FIELD_BYTES,
} InputFieldType;

typedef struct {
    const char *name; /* NULL ends a list */
    InputFieldType type;
    size_t offset;
    bool required;
} InputField;

#define INPUT_TYPE_STRING const char *
#define INPUT_TYPE_BOOL bool
#define INPUT_TYPE_NUMBER const double *
#define INPUT_TYPE_VECTOR const double *
#define INPUT_TYPE_QUATERNION const double *
#define INPUT_TYPE_PARAMS NamedParams
#define INPUT_TYPE_VARS Bytes
#define INPUT_TYPE_DATUM Bytes
#define INPUT_TYPE_BYTES Bytes

/* Does not compile if the member has another C type than the argument needs. */
#define INPUT_FIELD(name, type, member, required)                                                  \
    {                                                                                              \
        name, INPUT_FIELD_##type,                                                                  \
            _Generic(((Input *)0)->member, INPUT_TYPE_##type                                       \
                     : offsetof(Input, member)),                                                   \
            required                                                                               \
    }

typedef struct {
    const char *name;
    const InputField *fields; /* without `world` and `tick` */
} InputMethod;

/* By InputKind. */
extern const InputMethod input_methods[INPUT_METHODS];

static inline void *input_member(Input *input, const InputField *field)
{
    return (char *)input + field->offset;
}

static inline int input_field_width(const InputField *field)
{
    return field->type == INPUT_FIELD_NUMBER ? 1 : field->type == INPUT_FIELD_VECTOR ? 3 : 4;
}

/* Its method's name, or "bulk". */
static inline const char *input_name(const Input *input)
{
    if (input->kind == INPUT_UNREADABLE)
        return input->unreadable.method;
    return input->kind == INPUT_BULK ? "bulk" : input_methods[input->kind].name;
}
