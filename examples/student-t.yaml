# A named family with heavy tails and a bounded score. Exit status 0.
family: student-t
parameters: {df: 3}
