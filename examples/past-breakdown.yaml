# With 20% outliers these two can be made identical, so no number of users is enough.
problem: private-test
name: past the breakdown point
p0: [0.9, 0.1]
p1: [0.7, 0.3]
alpha: 1
epsilon: 0.2
