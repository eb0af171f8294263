"""The methods, each a short recipe over the stages below."""
