"""Distances from points or from the user's table, and row blocks of an n x n matrix."""
