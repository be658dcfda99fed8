/* A driver for an accelerator with 32-bit registers. They are ordinary memory
 * here, so that what is measured is the driver's own instructions. The study
 * adds the cycles of the bus and of the engine, and counts the same words. */

#ifndef OFFLOAD_DRIVER_H
#define OFFLOAD_DRIVER_H

#include "common.h"

typedef uint32_t __attribute__((may_alias)) Word;

static volatile struct
{
    uint32_t data[32], command, busy;
} device;

static inline void
device_run(const uint8_t *block, size_t size)
{
    for (size_t i = 0; i < size / 4; i++)
        device.data[i] = ((const Word *)block)[i];
    device.command = 1;
    while (device.busy) {
    }
}

static inline void
device_read(uint8_t *block, size_t size)
{
    for (size_t i = 0; i < size / 4; i++)
        ((Word *)block)[i] = device.data[i];
}

static inline void
device_crypt(uint8_t *block, size_t size)
{
    device_run(block, size);
    device_read(block, size);
}

#endif
