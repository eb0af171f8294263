"""Local weights, Laplacians and their projections."""
