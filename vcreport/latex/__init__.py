"""Convert the LaTeX source of a formula to a `Math`, and lay it out."""
