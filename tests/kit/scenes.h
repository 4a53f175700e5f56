/* Holds a back end's scenes to those of the scalar float64 one, which the Python tests prove. */
#ifndef SCENES_H
#define SCENES_H

#include "audit.h"

/* Two steps of a crowd of every kind of shape, and then its dense mode along a chain of joints. */
finding check_scene(abut_context *context, abut_precision precision, abut_broad_phase broad_phase,
                    int geoms, int64_t envs);

#endif
