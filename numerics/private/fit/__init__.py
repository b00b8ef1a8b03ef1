"""Goodness of fit from private reports: statistics, procedures, alternatives, planning and simulation."""
