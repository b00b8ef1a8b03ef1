"""Goodness of fit under local differential privacy: one module for each claim."""
