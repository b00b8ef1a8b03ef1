"""Floating point: samplers, classifiers, attacks, mechanisms and finite-d laws."""
