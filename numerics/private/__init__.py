"""Locally private channels and the tests that read their reports."""
