"""The exercises that end the lessons, with answers from the study's own numbers.

Guarantee: an answer shows only right digits. An exercise that needs a number or a formula which this noise
lacks, or which the run did not reach, is left out, and `topping_up` finds another.
"""
