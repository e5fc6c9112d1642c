#include "net/viewer_page.h"

#ifndef VIEWER_PAGE
#define VIEWER_PAGE "clients/viewer/missing.html"
#endif

/* As a C array, a megabyte would take seconds to compile. */
__asm__(".pushsection .rodata\n"
        "viewer_page_start:\n"
        ".incbin \"" VIEWER_PAGE "\"\n"
        "viewer_page_end:\n"
        ".popsection\n");

__attribute__((visibility("hidden"))) extern const uint8_t viewer_page_start[], viewer_page_end[];

Bytes viewer_page(void)
{
    return (Bytes){viewer_page_start, (uintptr_t)viewer_page_end - (uintptr_t)viewer_page_start};
}
