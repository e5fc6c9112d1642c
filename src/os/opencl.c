#include "os/opencl.h"

#if HAS_OPENCL
#include <dlfcn.h>
#include <string.h>

#include "base/buffer.h"
#include "base/memory.h"

enum { MAX_PLATFORMS = 16, MAX_DEVICES = 32 };

/* It stays loaded, since drivers leave threads behind. */
static bool load_library(OpenCl *cl, Error *err)
{
    void *library = dlopen("libOpenCL.so.1", RTLD_NOW);
    if (!library)
        return FAIL(err, "no OpenCL device: %s; install ocl-icd-libopencl1 and a driver",
                    dlerror());
    bool complete = true;
#define OPENCL_FIND(name) complete &= (*(void **)&cl->name = dlsym(library, "cl" #name)) != NULL;
    OPENCL_FUNCTIONS(OPENCL_FIND)
    return complete || FAIL(err, "libOpenCL.so.1 lacks functions of OpenCL 1.2");
}

/* Adds the names of those that it passes over to `others`. */
static void search_platform(OpenCl *cl, cl_platform_id platform, cl_device_type type,
                            const char *wanted, Buffer *others)
{
    cl_device_id devices[MAX_DEVICES];
    cl_uint count = 0;
    if (cl->GetDeviceIDs(platform, type, MAX_DEVICES, devices, &count) != CL_SUCCESS)
        return;
    for (cl_uint i = 0; i < MIN(count, MAX_DEVICES) && !cl->device; i++) {
        memset(cl->name, 0, sizeof cl->name);
        cl->GetDeviceInfo(devices[i], CL_DEVICE_NAME, sizeof cl->name - 1, cl->name, NULL);
        if (strcasestr(cl->name, wanted))
            cl->device = devices[i];
        else if (type == CL_DEVICE_TYPE_ALL)
            buffer_add_format(others, "%s'%s'", others->size ? ", " : "", cl->name);
    }
}

static bool find_device(OpenCl *cl, const char *wanted, Error *err)
{
    cl_platform_id platforms[MAX_PLATFORMS];
    cl_uint count = 0;
    if (cl->GetPlatformIDs(MAX_PLATFORMS, platforms, &count) != CL_SUCCESS)
        count = 0;
    Buffer others = {0};
    const cl_device_type types[] = {CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_ALL};
    for (int type = 0; type < COUNT_OF(types); type++) {
        for (cl_uint i = 0; i < MIN(count, MAX_PLATFORMS); i++)
            search_platform(cl, platforms[i], types[type], wanted, &others);
    }
    if (!cl->device && others.size)
        error_format(err, "no OpenCL device has '%s' in its name; there is %s", wanted,
                     buffer_text(&others));
    else if (!cl->device)
        error_format(err, "no OpenCL device; install your GPU's driver, or pocl-opencl-icd to try "
                          "it on the processor");
    buffer_free(&others);
    return cl->device != NULL;
}

static bool report_build(const OpenCl *cl, Error *err)
{
    size_t size = 0;
    cl->GetProgramBuildInfo(cl->program, cl->device, CL_PROGRAM_BUILD_LOG, 0, NULL, &size);
    char *log = memory_new(size + 1);
    cl->GetProgramBuildInfo(cl->program, cl->device, CL_PROGRAM_BUILD_LOG, size, log, NULL);
    error_format(err, "the OpenCL device '%s' cannot compile the kernel: %s", cl->name, log);
    free(log);
    return false;
}

bool opencl_open(OpenCl *cl, const char *wanted, const char *source, const char *kernel, Error *err)
{
    if (!load_library(cl, err) || !find_device(cl, wanted, err))
        return false;
    cl_int status;
    cl->context = cl->CreateContext(NULL, 1, &cl->device, NULL, NULL, &status);
    if (cl->context)
        cl->queue = cl->CreateCommandQueue(cl->context, cl->device, 0, &status);
    if (cl->queue)
        cl->program = cl->CreateProgramWithSource(cl->context, 1, &source, NULL, &status);
    if (cl->program) {
        if (cl->BuildProgram(cl->program, 1, &cl->device, "-w", NULL, NULL))
            return report_build(cl, err);
        cl->kernel = cl->CreateKernel(cl->program, kernel, &status);
    }
    return cl->kernel ||
           FAIL(err, "the OpenCL device '%s' cannot start: error %d", cl->name, status);
}

void opencl_close(OpenCl *cl)
{
    if (cl->kernel)
        cl->ReleaseKernel(cl->kernel);
    if (cl->program)
        cl->ReleaseProgram(cl->program);
    if (cl->queue)
        cl->ReleaseCommandQueue(cl->queue);
    if (cl->context)
        cl->ReleaseContext(cl->context);
}
#endif
