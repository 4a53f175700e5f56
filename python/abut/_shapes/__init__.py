"""The shapes, and tables of them."""
