"""LLE, eigenmaps and LPP."""

ROWS = {}
