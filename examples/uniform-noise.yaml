# The density vanishes outside an interval, and here the limit fails as well. Exit status 1.
family: uniform
