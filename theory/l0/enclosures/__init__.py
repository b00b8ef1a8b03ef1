"""Proved bounds on the errors at a finite d, for any formula.

Write L for the log-likelihood ratio (LLR) of one reading, signed to favour the true label. Every error is the
chance that a sum of independent terms is not positive, where a term is L, clipped or cut off at some level.

    allowance         the limit on work
    weights           the functions of L that are integrated
    patches           Taylor polynomials of the density and of L
    cells             the line cut where L passes a level, and Gauss's rule on each cell
    ratio_law         the law of L: its tails, its levels, and the means of weights
    summands          the law of one term, and its transform
    envelope          a bound on that transform at high frequencies
    sum_law           the chance that a sum is not positive
    grids             the same by rounding, for a short sum with atoms
    labels            both labels' laws at one d
    robust_errors     the Bayes error, and the way in to the others:
      staircases        the truncated classifier's, with `chords`
      clipped_rule      the clipped classifier's
      optimum           lower bounds on every classifier's
    tolerable_budget  the largest budget within a target

Start at `robust_errors`. Floats only choose levels, periods and numbers of terms, for which any value is
valid. Every bound is found in the ball arithmetic of `theory.kernel`.
"""
