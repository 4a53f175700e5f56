"""Scenes, and the parts of their broad phase that also work alone."""
