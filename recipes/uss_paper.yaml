# The settings that the USS paper uses for every data set. Those it does not give are marked "ours".
kind: uss
model:
  preset: paper
  backbone: google-bert/bert-base-uncased
  decoder: {layers: 6, heads: 8, feed_forward: 2048, dropout: 0.1}
  graph: {layers: 4, heads: 8, feed_forward: 2048}
  topics: {count: 100, words: 20000, hidden: 256}  # words and hidden: ours
  label_smoothing: 0.1
data: {valid_rows: 500}
training:
  steps: 200000
  clip_value: 2
  clip_norm: null
  keep: 5
  # Ours:
  batch_size: 16
  learning_rate: 0.0005
  pretrained_learning_rate: 0.00002
  schedule: inverse_sqrt
  warmup: 10000
  validate_every: 2500
  save_every: 500
decoding: {beam: 5, length_penalty: 0.8, block_trigrams: true}
pipeline: {select: false, ground: false}
