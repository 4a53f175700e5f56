/* Variations on a batch's inputs. */
#ifndef SPOIL_H
#define SPOIL_H

#include "batch.h"

/* A copy of a wxyz batch, in another format. */
batch with_rotations_as(const batch *from, abut_rotation_format format);

/* Gives each pair its shapes' own sizes, explicitly. */
void give_sizes(batch *b);

/* Breaks a pair that has every pose and size field, in a way chosen by `kind`, which may be any
 * number. Returns the status that it should get. */
int spoil_pair(batch *b, int64_t pair, int kind);

#endif
