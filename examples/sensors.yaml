# The noise of the 24 sensors in readings.csv, whose rows were simulated from it and then partly corrupted.
# python -m theory.classify examples/sensors.yaml examples/readings.csv --k 2 --id-column event
name: sensors
psi: -z^4
c: 2
d: 24
k: [0, 1, 2, 3]
