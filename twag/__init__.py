"""TWAG (Zhu et al., ACL 2021): writes an encyclopedia abstract from many noisy sources, topic by topic."""
