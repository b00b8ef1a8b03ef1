"""Exact facts about a formula: its signs, its zeros and its growth.

Nothing here asks SymPy for a limit, a solution set or the sign of a number. SymPy holds the formulas and
differentiates them; every inequality comes from their structure or from Arb. Where a rule does not reach, it
raises `Unknown`, and the verdict is undecided.

    ranges, parameter_signs           bounds on a formula, and the signs that it may take
    zeros, smooth_cells               the intervals on which it is analytic
    pieces                            those of a density, found under a time limit
    log_sums                          its derivatives, in a form that intervals can bound
    cancellation                      its other forms, for a tail in which its terms cancel
    growth, oscillation, expansions   how it grows at the ends of those intervals
    ends, breakpoints                 what that means at each end, and where two intervals meet
"""
