"""An exact density as the floating-point callables of `numerics`. Nothing proved rests on this package.

Start at `conversion`, which assembles the others.

    translation, polynomials   a formula as NumPy operations
    exact_psi, point_balls     ball arithmetic at the points where those overflow or cancel
    oscillating_tails          bounds on the ratios where a tail oscillates without end
    known_features             the cuts and the enclosures against which a table is audited
"""
