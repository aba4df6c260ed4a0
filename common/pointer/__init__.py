"""The pointer-generator (See et al. 2017): a GRU decoder that either generates a word or copies one.

Axes in shape comments: B documents, R decoder rows, M queries of one document, N source words, T steps, V vocabulary.
"""
