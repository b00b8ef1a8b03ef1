"""Proved arithmetic, built on Arb's balls. Nothing here samples, writes a report or imports `densities`.

Each file opens with what it guarantees. In this order, none needs a later one:

    absence            the two reasons for which a quantity has no value
    precision          how many bits to work with
    enclosure          a result with its bounds, and the digits that they justify
    intervals          the range of a formula over a real interval
    complex_boxes      its size on a complex region, and that it is analytic there
    tail_bounds        its size and its integral out to infinity, or into a singular point
    points             its values at many points at once
    special            erfc, the Bessel function K and others, in each of these
    differentiation    its derivative
    balls              exact numbers and compiled formulas in Arb
    signs              the sign of an exact number
    polynomial_roots   where a polynomial changes sign
    taylor             the range of a difference of nearly equal functions
    equal_forms        the best bound from several ways to write one function
    gauss              Gauss-Legendre rules and their error
    binomial           binomial tails for any n
"""
