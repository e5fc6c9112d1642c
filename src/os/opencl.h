/* Finding an OpenCL device, through a library that the daemon is not linked to. */
#pragma once
#include "base/error.h"

#if !defined(WITHOUT_OPENCL) && __has_include(<CL/cl.h>)
#define HAS_OPENCL 1
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

/* clang-format off */
#define OPENCL_FUNCTIONS(EACH) \
    EACH(GetPlatformIDs) \
    EACH(GetDeviceIDs) \
    EACH(GetDeviceInfo) \
    EACH(CreateContext) \
    EACH(ReleaseContext) \
    EACH(CreateCommandQueue) \
    EACH(ReleaseCommandQueue) \
    EACH(CreateProgramWithSource) \
    EACH(BuildProgram) \
    EACH(GetProgramBuildInfo) \
    EACH(ReleaseProgram) \
    EACH(CreateKernel) \
    EACH(ReleaseKernel) \
    EACH(SetKernelArg) \
    EACH(CreateBuffer) \
    EACH(ReleaseMemObject) \
    EACH(EnqueueWriteBuffer) \
    EACH(EnqueueReadBuffer) \
    EACH(EnqueueNDRangeKernel) \
    EACH(Finish)
/* clang-format on */

typedef struct {
#define OPENCL_MEMBER(name) __typeof__(cl##name) *(name);
    OPENCL_FUNCTIONS(OPENCL_MEMBER)
    char name[256];
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    cl_program program;
    cl_kernel kernel;
} OpenCl;

/* Builds one kernel on a device whose name holds `wanted`, a GPU for preference. Call opencl_close
 * whether or not it succeeds. */
bool opencl_open(OpenCl *cl, const char *wanted, const char *source, const char *kernel,
                 Error *err);
void opencl_close(OpenCl *cl);
#else
#define HAS_OPENCL 0
#endif
