# With many categories, a second round of questions saves most of the users.
name: uniform on 100 categories
problem: private-fit
p0: {pmf: 1, support: [1, 100]}
alpha: 1
delta: 0.2
