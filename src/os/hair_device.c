/* A head's state stays in its actor, for reloads, impulses and streams, so it goes to the device
 * and comes back in each tick. Styles never change, and are kept there. */
#include "os/hair_device.h"

#include <string.h>
#include <uv.h>

#include "base/memory.h"
#include "os/log.h"
#include "os/opencl.h"

static const char OPENCL[] = "opencl";

static bool wants_device(const char *choice)
{
    return choice && strcmp(choice, "cpu") != 0;
}

bool hair_device_check_choice(const char *choice, Error *err)
{
    size_t length = strlen(OPENCL);
    return !wants_device(choice) ||
           (strncmp(choice, OPENCL, length) == 0 && (!choice[length] || choice[length] == ':')) ||
           FAIL(err, "--hair-device must be cpu, opencl or opencl:NAME, not '%s'", choice);
}

#if HAS_OPENCL
#ifndef HAIR_KERNEL
#define HAIR_KERNEL "build/hair_kernel.cl"
#endif

__asm__(".pushsection .rodata\n"
        "hair_kernel_source:\n"
        ".incbin \"" HAIR_KERNEL "\"\n"
        ".byte 0\n"
        ".popsection\n");

__attribute__((visibility("hidden"))) extern const char hair_kernel_source[];

/* The kernel's arguments. */
enum { SETTINGS, SUBSTEPS, OBSTACLES, STYLE, MOTION, FURTHEST, STRAND_COUNT };
enum { KEPT_STYLES = 16, GROUP_SIZE = 32 };

typedef struct {
    cl_mem memory;
    size_t size;
    uint64_t hash, last_used; /* of a style */
} Slot;

typedef struct {
    HairDevice base;
    uv_mutex_t lock;
    OpenCl cl;
    cl_int status; /* the first failure, after which it is not used again */
    Slot slots[STRAND_COUNT], styles[KEPT_STYLES];
    uint64_t runs;
    Buffer results;
} Device;

/* Makes room in the slot, starts to copy `data` there unless it is NULL, and gives it to the
 * kernel. */
static void pass(Device *device, cl_uint argument, Slot *slot, const void *data, size_t size)
{
    OpenCl *cl = &device->cl;
    if (!device->status && (!slot->memory || size > slot->size)) {
        if (slot->memory)
            cl->ReleaseMemObject(slot->memory);
        slot->size = MAX(size, sizeof(Row));
        slot->memory =
            cl->CreateBuffer(cl->context, CL_MEM_READ_WRITE, slot->size, NULL, &device->status);
    }
    if (!device->status && data && size)
        device->status =
            cl->EnqueueWriteBuffer(cl->queue, slot->memory, CL_FALSE, 0, size, data, 0, NULL, NULL);
    if (!device->status)
        device->status = cl->SetKernelArg(cl->kernel, argument, sizeof slot->memory, &slot->memory);
}

static void pass_style(Device *device, const Hair *hair)
{
    Slot *slot = device->styles;
    for (Slot *other = slot; other < device->styles + KEPT_STYLES && slot->hash != hair->style_hash;
         other++)
        slot = other->hash == hair->style_hash || other->last_used < slot->last_used ? other : slot;
    size_t rows =
        (size_t)hair->block_count * (size_t)STYLE_BLOCK_ROWS(hair->points, hair->collider_count);
    pass(device, STYLE, slot, slot->hash == hair->style_hash ? NULL : hair->style,
         sizeof(Row) * rows);
    slot->hash = hair->style_hash;
    slot->last_used = ++device->runs;
}

static void launch(Device *device, cl_int strands)
{
    OpenCl *cl = &device->cl;
    size_t group = GROUP_SIZE, items = ((size_t)strands + group - 1) / group * group;
    if (!device->status)
        device->status = cl->SetKernelArg(cl->kernel, STRAND_COUNT, sizeof strands, &strands);
    if (!device->status)
        device->status =
            cl->EnqueueNDRangeKernel(cl->queue, cl->kernel, 1, NULL, &items, &group, 0, NULL, NULL);
}

static void fetch(Device *device, int argument, void *out, size_t size)
{
    if (!device->status)
        device->status = device->cl.EnqueueReadBuffer(
            device->cl.queue, device->slots[argument].memory, CL_TRUE, 0, size, out, 0, NULL, NULL);
}

static float step_on_device(Device *device, const HairStep *step)
{
    const StrandSettings *settings = &step->settings;
    int strands = step->blocks * LANES;
    size_t substeps = (size_t)settings->substep_count, results = sizeof(float) * (size_t)strands;
    size_t motion = sizeof(Row) * (size_t)(step->blocks * MOTION_BLOCK_ROWS(settings->points));
    Slot *slots = device->slots;
    pass(device, SETTINGS, slots + SETTINGS, settings, sizeof *settings);
    pass(device, SUBSTEPS, slots + SUBSTEPS, step->substeps, sizeof(StrandSubstep) * substeps);
    pass(device, OBSTACLES, slots + OBSTACLES, step->obstacles,
         sizeof(StrandObstacle) * substeps * (size_t)settings->obstacle_count);
    pass_style(device, step->hair);
    pass(device, MOTION, slots + MOTION, step->motion, motion);
    pass(device, FURTHEST, slots + FURTHEST, NULL, results);
    launch(device, strands);
    float *moves = (float *)buffer_reserve(&device->results, results), furthest = 0;
    fetch(device, FURTHEST, moves, results);
    fetch(device, MOTION, step->motion, motion);
    for (int i = 0; i < strands && !device->status; i++)
        furthest = MAX(moves[i], furthest);
    return furthest;
}

static bool run(HairDevice *base, const HairStep *step, float *furthest)
{
    Device *device = (Device *)base;
    uv_mutex_lock(&device->lock);
    bool was_working = !device->status;
    *furthest = step_on_device(device, step);
    bool works = !device->status;
    if (was_working && !works) {
        device->cl.Finish(device->cl.queue);
        log_line(LOG_ERROR, "the OpenCL device '%s' gave error %d; hair goes on without it",
                 device->cl.name, device->status);
    }
    uv_mutex_unlock(&device->lock);
    return works;
}

bool hair_device_open(const char *choice, HairDevice **opened, Error *err)
{
    *opened = NULL;
    if (!wants_device(choice))
        return true;
    Device *device = memory_new(sizeof *device);
    device->base.run = run;
    uv_mutex_init(&device->lock);
    const char *colon = strchr(choice, ':');
    if (!opencl_open(&device->cl, colon ? colon + 1 : "", hair_kernel_source, "step_strand", err)) {
        hair_device_close(&device->base);
        return FAIL_IN(err, "--hair-device: ");
    }
    log_line(LOG_INFO, "cosmetic hair runs on the OpenCL device '%s'", device->cl.name);
    *opened = &device->base;
    return true;
}

static void release_slots(const Device *device, const Slot *slots, int count)
{
    for (int i = 0; i < count; i++) {
        if (slots[i].memory)
            device->cl.ReleaseMemObject(slots[i].memory);
    }
}

void hair_device_close(HairDevice *base)
{
    Device *device = (Device *)base;
    if (!device)
        return;
    release_slots(device, device->slots, COUNT_OF(device->slots));
    release_slots(device, device->styles, COUNT_OF(device->styles));
    opencl_close(&device->cl);
    uv_mutex_destroy(&device->lock);
    buffer_free(&device->results);
    free(device);
}
#else
bool hair_device_open(const char *choice, HairDevice **opened, Error *err)
{
    *opened = NULL;
    return !wants_device(choice) ||
           FAIL(err, "--hair-device: this animd was built without OpenCL; install "
                     "ocl-icd-opencl-dev, then make clean and make");
}

void hair_device_close(HairDevice *base)
{
    (void)base;
}
#endif
