"""Describes the models of MuJoCo and Genesis in the terms that a Scene is made from."""
