# Masses such as 2^-15 lie halfway between two decimals.
problem: private-fit
p0: {pmf: 2^(-j), support: [1, inf]}
alpha: 4
delta: 0.0005
method: optimised-unary
