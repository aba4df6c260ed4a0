# SideNet (Narayan et al. 2017).
kind: sidenet
model: {sentences: 3}
decoding: {beam: 1, block_trigrams: false}
