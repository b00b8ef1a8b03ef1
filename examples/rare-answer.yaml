# Nobody should say "always". Do 2%? Asking about that answer alone takes a fifth of the Scheffé test's users.
problem: private-test
name: a rare answer
p0: {table: {always: 0, sometimes: 0.5, never: 0.5}}
p1: {table: {always: 0.02, sometimes: 0.48, never: 0.5}}
alpha: 3
level: 0.05
power: 0.8
