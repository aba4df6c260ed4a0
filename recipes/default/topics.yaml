# Stage 1: the unified topic model alone. The later stages start from it.
output: runs/default/topics
kind: topics
model:
  topics: {count: 50, words: 5000, hidden: 128}
data: {train: runs/default/topics.jsonl}
training: {epochs: 10, batch_size: 64, learning_rate: 0.004, clip_norm: null, keep: 1, save_every: 1000, validate_every: 5000}
