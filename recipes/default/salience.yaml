# Stage 2: sentence salience, on oracle labels.
output: runs/default/salience
kind: salience
model:
  topics: {count: 50, words: 5000, hidden: 128}
  graph: {layers: 1, width: 64, heads: 4, feed_forward: 128}
data: {train: runs/default/salience.jsonl, valid_rows: 400}
training: {epochs: 1, batch_size: 16, learning_rate: 0.002, pretrained_learning_rate: 0.00001, warmup: 20, weight_decay: 0.05, keep: 1, validate_every: 300}
