# Stage two, as in section 5.1 of the TWAG paper. The batch size is ours.
kind: twag
model:
  pointer: {words: 50000, embedding: 300, hidden: 512, glove: null}
  topic_tokens: 400
training:
  epochs: 10
  batch_size: 8
  learning_rate: 0.0001
  schedule: tenth_after_first_epoch
  validate_every: 3000
  keep: 1
decoding: {beam: 5, length_penalty: 1.0}
pipeline: {select: false, ground: false}
