"""The mathematics of VC theory, as pure functions with no file access and no localized text.

The built-in demos import these modules, and users hold copies of those demos. A name that a
built-in demo imports is therefore public API and must not change.
"""
