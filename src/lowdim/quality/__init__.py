"""How faithful a map is."""
