# Do 10% of people say yes, or 30%? Answers are private, and 5% of them may be anything.
problem: private-test
name: a yes/no survey
p0: {table: {"no": 0.9, "yes": 0.1}}
p1: {table: {"no": 0.7, "yes": 0.3}}
alpha: 1
epsilon: 0.05
n: [100, 600, 1000]
risk: 0.1
