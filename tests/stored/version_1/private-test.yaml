problem: private-test
p0: {density: exp(-z), support: [0, inf]}
p1: {family: laplace, parameters: {loc: 1, scale: 2}}
alpha: 1/2
epsilon: 0.05
n: [100, 1000]
risk: 0.2
