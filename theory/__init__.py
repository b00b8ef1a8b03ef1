"""Exact mathematics, the claims, and the commands."""
