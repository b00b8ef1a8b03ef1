# One report for each value of b, and a page that compares them. Exit status 0.
psi: -z^4 + b*z^2
parameters: {b: [0, 1, 2]}
c: 0.4
