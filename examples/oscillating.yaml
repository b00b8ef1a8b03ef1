# Smooth and positive, but the score has heavy tails: only Assumption 4 is refuted. Exit status 1.
psi: sin(z^2) - 3*log(1 + z^2)
