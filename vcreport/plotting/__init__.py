"""Figure style, layout and export."""
