# Synthetic residuals: 2,000 draws of 0.02 + 0.35 t, for Student's t with 4 degrees of freedom.
data: residuals.csv
mu: 0.05
d: 400
k: [0, 2, 4]
target_error: 0.1
