"""What can be derived, proved and enclosed about a density."""
