"""Figures. Each function draws on the matplotlib axes given as ``ax``, and returns them."""

from lowdim.plot.maps import embedding

__all__ = ["embedding"]
