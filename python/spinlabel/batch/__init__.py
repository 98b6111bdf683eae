"""`spinlabel-batch`: many bags, spread over a Ray cluster."""
