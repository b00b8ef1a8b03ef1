# Are the four answers to "How religious are you?" (1 not, 2 mildly, 3 fairly, 4 strongly) equally common?
# docs/how-to/survey.md runs this on the 6,366 women of Fair's 1978 study.
name: religiousness
problem: private-fit
p0: {table: {1: 1, 2: 1, 3: 1, 4: 1}}
alpha: 1
delta: 0.2
