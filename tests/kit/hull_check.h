/* Proves a back end's convex solver on hulls of many vertices, as convex_check.h does on
 * primitives.
 */
#ifndef HULL_CHECK_H
#define HULL_CHECK_H

#include "convex_check.h"

/* Draws `rounds` poses of each hull with every other body, all in one table, solves them with the
 * reference, and proves that. */
convex_suite open_hull_suite(query asked, int64_t rounds);

/* Solves the suite cold, warm, and from garbled states, and proves every pair. */
proof check_hulls(const convex_suite *suite, backend on);

#endif
