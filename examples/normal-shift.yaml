# Has the mean moved by half a standard deviation? Each user reveals one noisy bit.
problem: private-test
name: a normal shift
p0: {psi: -z^2/2}
p1: {psi: -(z - 0.5)^2/2}
alpha: 0.5
