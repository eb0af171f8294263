"""MATLAB's functions, with its argument order, meanings and return values. Indices count from 0."""

from lowdim.matlab.distances import knnsearch, pdist, pdist2, squareform
from lowdim.matlab.lle import lle
from lowdim.matlab.scaling import cmdscale, mdscale

__all__ = ["cmdscale", "knnsearch", "lle", "mdscale", "pdist", "pdist2", "squareform"]
