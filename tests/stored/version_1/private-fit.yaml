problem: private-fit
p0: {table: {red: 5, green: 3, blue: 2}}
alpha: 1
delta: 0.2
norm: 2
level: 0.01
power: 0.9
method: unary
