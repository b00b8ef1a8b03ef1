# Infinitely many categories: the test keeps the largest, and the rest share one cell.
name: Zipf
problem: private-fit
p0: {pmf: j^(-1 - beta), support: [1, inf], parameters: {beta: 1}}
alpha: 1
delta: 0.2
