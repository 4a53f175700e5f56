"""The parts of `./run bench hulls`: hulls timed and proved, most of them other people's."""
