"""Classification under l0 attacks (Delgosha, Hassani and Pedarsani): one module for each claim."""
