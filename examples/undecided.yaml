# The exponent returns to 0 for ever, and no rule here settles its integral. Nothing is proved. Exit status 3.
psi: -z^2*(1 + sin(z))
