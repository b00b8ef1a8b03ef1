# A kink refutes Assumption 1, so the theorems do not apply, yet their limits hold. Exit status 1.
family: laplace
