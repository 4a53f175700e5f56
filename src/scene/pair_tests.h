/* Lists the tests of a scene whose broad phase is the list. */
#ifndef ABUT_SOURCE_SCENE_PAIR_TESTS_H
#define ABUT_SOURCE_SCENE_PAIR_TESTS_H

#include <stdbool.h>

#include "abut/core.h"
#include "scene/state.h"

/* Fills in the tests, the runs and the spans. The tables have their placed geoms and their pairs.
 */
abut_result abut_list_tests(scene_tables *tables, bool pairs_only, abut_error *error);

#endif
