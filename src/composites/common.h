/* What the constructors of composites share. */
#ifndef ABUT_SOURCE_COMPOSITES_COMMON_H
#define ABUT_SOURCE_COMPOSITES_COMMON_H

#include "abut/core.h"
#include "abut/shapes.h"
#include "shapes/table.h"

/* The nearest float32 numbers that are not above, and not below. */
float abut_round_down(double value);
float abut_round_up(double value);

/* Gives the record the box that holds the composite, which is its geometry. */
void abut_store_composite_box(const double lower[3], const double upper[3], shape_record *record);

/* Adds the sections of one flat triangle to a sheet's record, and makes its table. Returns NULL
 * with `error` set on failure. */
abut_shapes *abut_sheet_table(shape_record *record, abut_error *error);

#endif
