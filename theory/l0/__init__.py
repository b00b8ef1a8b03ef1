"""Classification under l0 attacks (Delgosha, Hassani and Pedarsani). Start at `catalogue`.

study, setting    the numbers of one problem, and those at one signal c
claims            the assumptions and theorems, each with its lesson
explicit_bounds   the constants that make the limit theorems hold at a finite d
enclosures        proved bounds on the errors at a finite d
exercises         the questions that end the lessons
exhibits          tables and figures, on which no verdict rests
"""
