"""Model files: a zip archive of arrays and versioned JSON, never a pickle.

`schema` lists what each estimator keeps, in terms of `fields` that write a value and check it when
it is read back. `archive` is the container.
"""

from lowdim.io.models.archive import load, save

__all__ = ["load", "save"]
