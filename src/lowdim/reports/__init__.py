"""One offline HTML file about a map, or about several methods' maps.

`material` gathers what the user gave, `diagnosis` measures the map, `verdict` says what the numbers
mean, `figures` and `interactive` show them, and `page` writes the file.
"""

from lowdim.reports.single import report

__all__ = ["report"]
