"""One post-norm transformer that loads BART and BERT weights.

Axes in shape comments: B batch, N source nodes, T target positions, D width, H heads, d head width, V vocabulary,
K topics.
"""
