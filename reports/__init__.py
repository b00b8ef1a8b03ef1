"""The report record and its renderings. Nothing here knows a theorem."""
