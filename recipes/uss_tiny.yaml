# Small enough to try a recipe end to end in a minute. It learns nothing.
base: uss_paper.yaml
model:
  backbone: sentence-transformers/all-MiniLM-L6-v2
  decoder: {layers: 1, heads: 2, feed_forward: 32}
  graph: {layers: 1, heads: 2, feed_forward: 32}
  topics: {count: 4, words: 200, hidden: 16}
  document_tokens: 64
  summary_tokens: 12
data: {valid_rows: 2}
training: {steps: 2, batch_size: 2, warmup: 0, validate_every: 1}
decoding: {beam: 2}
