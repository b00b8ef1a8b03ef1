# A density with heavy tails, tested in bins against Lipschitz alternatives.
name: Cauchy, goodness of fit
problem: private-fit
p0: {density: 1/(1 + z^2)}
alpha: 1
delta: 0.4
