/* Cosmetic hair on an OpenCL device. The library is loaded only when it is asked for. */
#pragma once
#include "hair/hair.h"

/* Whether `choice` is "cpu", "opencl" or "opencl:" and a part of a device's name. */
bool hair_device_check_choice(const char *choice, Error *err);

/* Gives NULL for "cpu" or no choice. "opencl" takes a GPU if there is one, else any device. */
bool hair_device_open(const char *choice, HairDevice **opened, Error *err);
void hair_device_close(HairDevice *base);
