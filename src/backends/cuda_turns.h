/* Makes calls that share some memory on a GPU take turns, whatever streams they are on.
 *
 * Each call's stream waits for an event, which the last call recorded at its end. A stream that is
 * being captured does neither, since a graph can be replayed at any later time. */
#ifndef ABUT_SOURCE_BACKENDS_CUDA_TURNS_H
#define ABUT_SOURCE_BACKENDS_CUDA_TURNS_H

#include "abut/core.h"
#include "backends/cuda_driver.h"

/* Zeros are for a CPU, where the last three functions do nothing. */
typedef struct {
    int device;
    CUevent last_call;
} cuda_turns;

abut_result abut_cuda_open_turns(int device, cuda_turns *turns, abut_error *error);
void abut_cuda_close_turns(const cuda_turns *turns);

/* Neither of these makes the host wait. */
abut_result abut_cuda_begin_turn(const cuda_turns *turns, void *stream, abut_error *error);
abut_result abut_cuda_end_turn(const cuda_turns *turns, void *stream, abut_error *error);

#endif
