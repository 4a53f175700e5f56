/* A smooth polytope's items, as abi/shape_table.h lays them out. */
#ifndef ABUT_SOURCE_SHAPES_SMOOTH_CELLS_H
#define ABUT_SOURCE_SHAPES_SMOOTH_CELLS_H

#include <stdbool.h>

#include "abi/shape_table.h"

/* In the unit frame. Its term in the log-sum-exp is 2^(rate (normal·y - 1)). */
typedef struct {
    double normal[3]; /* over the face's distance from the centre */
    double rate;
} smooth_face;

typedef struct {
    double (*all)[ITEM_REALS];
    int count;
    int cells_per_side; /* or 0, if the faces are not listed by cell */
} smooth_items;

/* Writes all the items but the support starts, for which it leaves room. It lists the faces by cell
 * if that makes an evaluation cheaper. Returns false if there is no memory. Free `all` either way.
 */
bool abut_list_smooth_faces(const smooth_face *faces, int count, smooth_items *items);

#endif
