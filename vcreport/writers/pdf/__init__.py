"""Lay out HTML as paginated PDF documents."""
