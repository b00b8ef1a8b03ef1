# Do people's favourite colours still follow last year's counts? Nobody reveals their own.
name: favourite colours
problem: private-fit
p0: {table: {blue: 35, green: 20, red: 16, purple: 12, orange: 8, yellow: 6, brown: 3}}
alpha: 1
delta: 0.2
n: [2000, 10000]
