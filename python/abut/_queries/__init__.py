"""The queries on pairs of bodies, their results and their derivatives."""
