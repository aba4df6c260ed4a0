# The recipe's backbone, fine-tuned alone.
kind: seq2seq
model: {side: none}
