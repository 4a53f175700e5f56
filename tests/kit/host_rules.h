/* Proves what a scene does for its simulator, on any back end. */
#ifndef HOST_RULES_H
#define HOST_RULES_H

#include "mirror.h"
#include "proof.h"

/* Contacts get MuJoCo's materials and margins, by each of its rules, and a step may exclude links.
 */
proof check_mixing(backend on);

/* After abut_scene_restore, a step has the bits that it had after abut_scene_save. */
proof check_saving(backend on);

#endif
