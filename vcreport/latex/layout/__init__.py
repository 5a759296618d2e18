"""Lay out MathML as boxes, using the metrics in the font's OpenType MATH table."""
