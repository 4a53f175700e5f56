"""Sweeps of moving pairs."""
