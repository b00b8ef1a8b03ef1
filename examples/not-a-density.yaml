# The tails are like 1/|z|, so the integral diverges and the file is refused. Exit status 2.
psi: -log(1 + z^2)/2
