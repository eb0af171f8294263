"""Tables with a number for each pair of objects: their layouts, and what the numbers mean."""
