name: tilted wells
psi: -z^4 + a*z^2 + z/2
parameters: {a: [0, 2]}
c: 0.4
d: [100, 1e20]
k: [010, d^(1/4), 0.2*sqrt(d)]
digits: 20
trials: 500
seed: 7
target_error: 0.2
