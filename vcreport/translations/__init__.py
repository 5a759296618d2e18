"""Compare the Chinese and English versions of a chapter with each other and with earlier ones."""
