# BERTSumExt (Liu and Lapata 2019).
kind: bertsum-ext
model: {sentences: 3}
decoding: {beam: 1}
