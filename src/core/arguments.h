/* Reads and checks the structs and settings that several public calls share. */
#ifndef ABUT_SOURCE_CORE_ARGUMENTS_H
#define ABUT_SOURCE_CORE_ARGUMENTS_H

#include <stddef.h>
#include <stdint.h>

#include "abut/context.h"
#include "abut/core.h"

/* The size of a struct up to the end of one member. */
#define END_OF(type, member) (offsetof(type, member) + sizeof(((type *)0)->member))

/* Copies a caller's struct, which begins with its own size, into this version's struct of `size`
 * bytes. Members that an older caller lacks become zero, and members that only a newer caller has
 * must be zero. `released_size` is the size that the struct had when it was first released, and
 * `name` is what errors call it. */
abut_result abut_read_struct(void *to, size_t size, size_t released_size, const void *from,
                             const char *name, abut_error *error);

/* NULL options are the defaults. */
abut_result abut_read_solve_options(abut_solve_options *to, const abut_solve_options *given,
                                    abut_error *error);

/* Refuses the member `owner.name` unless it is from `least` to `most`. */
abut_result abut_check_count(const char *owner, const char *name, int64_t count, int64_t least,
                             int64_t most, abut_error *error);

/* Refuses a signed distance that is NaN, or beyond the greatest length. */
abut_result abut_check_reach(const char *name, double distance, abut_error *error);

/* The same, but it may be any greater, or infinite. */
abut_result abut_check_cutoff(const char *name, double cutoff, abut_error *error);

/* Checks `owner.max_points` and `owner.manifold_angle`. */
abut_result abut_check_manifold(const char *owner, int64_t max_points, double angle,
                                abut_error *error);

#endif
