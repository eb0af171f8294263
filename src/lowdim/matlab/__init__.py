"""MATLAB's functions."""
