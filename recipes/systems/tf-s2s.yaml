# TF-S2S (Liu et al. 2018): a transformer trained from scratch, whose keys and values a convolution compresses.
kind: seq2seq
model: {from_scratch: true, frozen: false, side: text, compression: 3}
