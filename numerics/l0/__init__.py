"""Classifiers, attacks and their errors when an adversary rewrites k of d samples."""
