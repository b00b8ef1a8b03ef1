name: double well
psi: -z^4 + 2*z^2          # the log-density, up to a constant
c: 0.4                     # the two labels shift the noise by ±c/sqrt(d)
