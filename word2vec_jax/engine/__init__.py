"""The engine of word2vec.py: config -> corpus -> planning -> batching -> losses -> updates."""
