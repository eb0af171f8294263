"""Finding the table in a grid of cells, once for text files and workbooks."""
