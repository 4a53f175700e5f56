/* The CPU kernels' entry points: cpu.c, compiled once for each back end and precision. */
#ifndef ABUT_CPU_H
#define ABUT_CPU_H

#include "job.h"

/* Solves pairs [begin, end), counted along the inner axis first. */
typedef void contact_kernel(const contact_job *job, long long begin, long long end);

contact_kernel abut_contact_scalar_32, abut_contact_scalar_64;
contact_kernel abut_contact_avx2_32, abut_contact_avx2_64;
contact_kernel abut_contact_avx512_32, abut_contact_avx512_64;
contact_kernel abut_contact_neon_32, abut_contact_neon_64;

#endif
