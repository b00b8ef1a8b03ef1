# A whole family at once: derivations, closed forms and assumptions, but no numbers. Exit status 0.
psi: -a*z^4 + b*z^2
parameters: {a: positive, b: real}
