"""What the rest of the package builds on: arrays, arguments, and what an operation is."""
