"""Figures: `inline` writes SVG for a page, and `drawing` makes files with matplotlib. Both draw `marks`."""
