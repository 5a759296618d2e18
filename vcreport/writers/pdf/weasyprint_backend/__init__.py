"""Lay out HTML as PDF fragments with WeasyPrint.

Only this package uses WeasyPrint's private API, which is why pyproject.toml caps its
version. `typeset` lists the functions that are patched.
"""

from vcreport.writers.pdf.libraries import load_weasyprint

load_weasyprint()
