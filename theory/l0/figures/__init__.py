"""The plotted data of an l0 report. Each function returns no figure where its numbers are out of reach."""
