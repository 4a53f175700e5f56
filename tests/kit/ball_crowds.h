/* Proves a back end's broad, mid and output phases on scenes of many geoms: moving balls among
 * static boxes, whose distances have a closed form. */
#ifndef BALL_CROWDS_H
#define BALL_CROWDS_H

#include "mirror.h"
#include "proof.h"

typedef struct {
    int balls, boxes;
    int64_t envs;
    abut_broad_phase broad_phase;
} ball_crowd;

/* Every contact is true and in order, and none is missing, cold and then warm. With too little room
 * for contacts the deepest are kept, and with too little for pairs the status says so. */
proof check_ball_crowd(ball_crowd crowd, backend on);

#endif
