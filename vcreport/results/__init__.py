"""The values that demos compute (tables, estimates, claims, exact numbers) and their files."""
