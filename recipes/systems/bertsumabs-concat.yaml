# BERTSumAbs with the side put before the document.
kind: seq2seq
model: {side: both}
