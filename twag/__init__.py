"""TWAG (Zhu et al. 2021): writes an encyclopedia abstract from many noisy sources, topic by topic."""
