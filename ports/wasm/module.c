/* What clients/js/src/wasm/instance.ts needs of every module. */
#include <string.h>

void *emscripten_builtin_malloc(size_t size);
void emscripten_builtin_free(void *block);

__attribute__((export_name("module_allocate"))) void *module_allocate(size_t size);
__attribute__((export_name("module_free"))) void module_free(void *block);

/* Not malloc, which during a callback would give a handle's memory. */
void *module_allocate(size_t size)
{
    void *block = emscripten_builtin_malloc(size);
    return block ? memset(block, 0, size) : NULL;
}

void module_free(void *block)
{
    emscripten_builtin_free(block);
}
