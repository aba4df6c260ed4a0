# The TWAG paper's BART baseline.
kind: seq2seq
model: {backbone: facebook/bart-base, side: text}
training: {pretrained_learning_rate: 0.00003, schedule: linear}
