# The OpenCL back end is built if its headers are found, unless OPENCL=0. Its source is the
# processor's solver, run together without the includes.
HAIR_KERNEL_PARTS = src/math/wide_opencl.cl src/math/wide_geometry.h \
    src/physics/nearest.h \
    $(addprefix src/hair/,strand_data.h strand_contact.h strand_solver.h strand_kernel.cl)
OPENCL_OBJECTS = $(BUILD)/src/os/hair_device.o $(BUILD)/src/os/opencl.o

$(BUILD)/hair_kernel.cl: $(HAIR_KERNEL_PARTS)
	@mkdir -p $(@D)
	@grep -hv -e '^#include' -e '^#pragma once' $^ > $@

$(BUILD)/src/os/hair_device.o: $(BUILD)/hair_kernel.cl
$(OPENCL_OBJECTS): override CPPFLAGS += -DHAIR_KERNEL='"$(BUILD)/hair_kernel.cl"' \
    $(if $(filter 0,$(OPENCL)),-DWITHOUT_OPENCL)

# The headers may be installed after a build, with older dates than its objects.
OPENCL_STAMP := $(BUILD)/opencl-$(if $(filter 0,$(OPENCL)),off,$(shell \
    $(CC) -E -include CL/cl.h - </dev/null >/dev/null 2>&1 && echo on || echo off)).stamp
$(OPENCL_OBJECTS): $(OPENCL_STAMP)
$(OPENCL_STAMP):
	@mkdir -p $(@D)
	@rm -f $(@D)/opencl-*.stamp
	@touch $@
