"""The special functions: what each is, and how it is bounded in every arithmetic.

Start at `registry`, the one table from which all evaluators take them.

    nodes          the functions as parts of a SymPy formula, with their derivatives
    monotone       what is asked of a function, and the bounds that follow from that alone
    normal_tail    the logarithm of erfc, and its slope
    through_zero   erf, atan, asinh, expm1 and log1p
    macdonald      the logarithm of the Bessel function K, and its slope
    asymptotics    their expansions at infinity
"""
