"""The special functions: what each is, and how it is bounded in every arithmetic.

nodes          the functions as parts of a SymPy formula, with their derivatives
monotone       what is asked of a function, and the bounds that follow from that alone
odd_functions  erf, atan and asinh
normal_tail    the logarithm of erfc, and its slope
macdonald      the logarithm of the Bessel function K, and its slope
registry       the one table from which all evaluators take them
"""
