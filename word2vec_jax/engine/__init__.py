"""The engine of word2vec.py: corpus -> batching -> losses -> updates, driven by training."""
