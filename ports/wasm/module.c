/* What clients/js/src/wasm/instance.ts needs of every module. */
#include <errno.h>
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

/* Emscripten has the rest in JavaScript. setjmp returns a second value through the first two, and
 * Lua's loadfile, which no script is given, is linked to the third. */
int getTempRet0(void);
void setTempRet0(int value);
int __syscall_dup3(int from, int to, int flags);

static int second_value;

int getTempRet0(void)
{
    return second_value;
}

void setTempRet0(int value)
{
    second_value = value;
}

int __syscall_dup3(int from, int to, int flags)
{
    (void)from, (void)to, (void)flags;
    return -ENOSYS;
}
