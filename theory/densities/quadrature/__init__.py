"""Proved quadrature: the machinery behind `integrals` and `pairs`.

    polynomial exponents    roots -> mesh -> polynomial
    any formula             spans, boxes, germs -> cells, integrands -> adaptive, signs -> general

Both routes use the rules of `gauss`.
"""
