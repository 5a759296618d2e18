"""Serialize document trees to HTML, and render the page templates around them."""
