"""Robots, for planners."""
