"""Two simple hypotheses under local privacy and contamination."""
