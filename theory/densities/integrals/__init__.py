"""The integrals of a density, with proved bounds.

Start at `single` for one density, and at `pair` for two. Each quantity is a method of the same name on one of
two routes. So the Fisher information is computed in `PolynomialRoute.fisher` if psi is a polynomial, and in
`GeneralRoute.fisher` otherwise.

    polynomial_route   the quantities for a polynomial psi
      mesh               its quadrature
    general_route      the quantities for any psi
      charts, panels     how the line is cut
      adaptive           its quadrature
      divergences        the integrands of TV, KL and Hellinger
      sign_changes       where a slope, or a difference of densities, changes sign
      turning_points     the modes, the jumps and E|score|
      convergence        whether an integral is finite
      weights            the function whose mean is taken, cut where it is not smooth
      score_moments      upper bounds for the explicit rates
      sampled            the fallback on samples: the only file whose results are not proved
    value, modes       what both routes return

The arithmetic and the error bounds are those of `theory.kernel`.
"""
