"""Serialize document trees to the output formats, with their fonts and images."""
