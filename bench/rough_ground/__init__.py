"""The parts of `./run bench terrain`."""
