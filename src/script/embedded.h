/* The Lua modules under scripts/, which the build compiles into the binary. */
#pragma once

typedef struct {
    const char *name;            /* as given to `require` */
    const unsigned char *source; /* ends with a zero byte */
} EmbeddedModule;

/* Ends with an entry whose name is NULL. */
extern const EmbeddedModule embedded_modules[];
