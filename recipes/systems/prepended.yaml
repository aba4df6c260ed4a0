# The recipe's backbone, with the side's tokens and projected pictures before the document.
kind: seq2seq
model: {side: both}
