# Given bins, and so few users that a simulation finds their number.
problem: private-fit
p0: {family: normal, parameters: {loc: 170, scale: 8}}
edges: [150, 165, 170, 175.5, 200]
alpha: log(20)
delta: 0.4
method: k-ary
