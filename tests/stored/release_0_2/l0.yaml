name: skewed sensor
density: exp(-z^2/2)*Phi(2*z)
mu: 0.05
d: 400
k: [0, 2]
trials: 0
claims:
  cramer-rao: fisher*variance >= 1
