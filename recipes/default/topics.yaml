# Stage 1: the unified topic model alone. The later stages start from it.
output: runs/default/topics
kind: topics
model:
  topics: {count: 50, words: 5000, hidden: 128, mixture_weight: 1, prior_weight: 0.0005}
data: {train: runs/default/topics.jsonl}
training: {epochs: 5, batch_size: 64, learning_rate: 0.004, clip_norm: null, keep: 1, save_every: 1000, validate_every: 5000}
