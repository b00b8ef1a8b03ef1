# One bit about a count, by level and power.
problem: private-test
p0: {pmf: 3^j/j!, support: [0, inf]}
p1: {pmf: 4^j/j!, support: [0, inf]}
alpha: sqrt(2)
epsilon: 0.02
power: 0.9
