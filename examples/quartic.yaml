# A polynomial exponent: the assumptions and the five theorems are proved. Exit status 0.
psi: -z^4
c: 1/2
d: [100, 1e6, 1e43]
k: [0, d^(1/4), d^(2/5), 0.1*sqrt(d)]
