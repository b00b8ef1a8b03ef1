"""Separation rates for goodness of fit, derived from the tail of p0."""
