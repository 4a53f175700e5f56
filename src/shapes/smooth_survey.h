/* What a smooth polytope's support points tell of it. */
#ifndef ABUT_SOURCE_SHAPES_SMOOTH_SURVEY_H
#define ABUT_SOURCE_SHAPES_SMOOTH_SURVEY_H

#include "abi/shape_table.h"
#include "shapes/smooth_cells.h"

/* Writes the SUPPORT_STARTS, and returns the radius of a ball that rolls freely inside the body.
 * `axes` are the lengths of its unit frame, and the radius is in the same unit. */
double abut_survey_smooth_polytope(const smooth_face *faces, int count, const double axes[3],
                                   double sharpness, double (*starts)[ITEM_REALS]);

#endif
