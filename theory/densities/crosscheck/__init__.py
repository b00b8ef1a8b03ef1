"""The same integrals straight from their definitions, by mpmath, as a check on the enclosures.

    TV = 1/2 int |q+ - q-|     KL = int q+ log(q+/q-)     Hellinger = 1/2 int (sqrt q+ - sqrt q-)^2
    I = int psi'^2 q           E|score| = int |psi'| q

No reduced formula, no ball and no bound is used, and the formula has its own evaluator. The two routes share
only the places at which the line is cut: the pieces of the formula, its turns and its narrow details.
The first also tells whether the formula cancels in a tail, and so needs more bits there.

`definitions` has the integrands and the cuts, `tanh_sinh` the quadrature, `mpmath_formulas` the evaluator,
`bessel_series` its K, and `background` runs them beside the first route.

Guarantee: none, as every error is an estimate, and an infinite integral may look finite at every node. The
work is bounded.
"""
