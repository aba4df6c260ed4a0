# Small enough to try the recipe end to end in a minute. It learns nothing.
base: paper.yaml
model:
  pointer: {words: 200, embedding: 8, hidden: 16}
  topic_tokens: 30
  sentences: 3
  sentence_tokens: 8
data: {valid_rows: 2}
training: {epochs: null, steps: 2, batch_size: 2}
decoding: {beam: 2, max_tokens: 8}
