# BERTSumAbs (Liu and Lapata 2019): the recipe's BERT and a fresh decoder.
kind: seq2seq
model: {side: none}
