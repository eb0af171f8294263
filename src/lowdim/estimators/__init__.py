"""The methods, each a short recipe over the stages below."""

from lowdim.estimators.isomap import Isomap

__all__ = ["Isomap"]
