"""Testing under local differential privacy (Berrett): one module for each claim."""
