"""What the teaching models leave out: batches, Optax, the held-out loss and checks."""
