# Stage 4: the graph encoder, topic-guided attention and gates, around the frozen backbone.
output: runs/default/writer
kind: uss
model:
  preset: pretrained
  backbone: facebook/bart-large-cnn
  frozen: true
  guided_layers: 2
  guide_without_side: false  # on plain news, guidance only makes the backbone worse
  topics: {count: 50, words: 5000, hidden: 128}
  graph: {layers: 1, width: 128}
  topic_attention_weight: 0.3
  frozen_topics: true  # those of stage 1, whose words can be read
  label_smoothing: 0
data: {train: runs/default/writer.jsonl, valid_rows: 24}
training: {epochs: 1, batch_size: 4, learning_rate: 0.001, warmup: 10, keep: 1, save_every: 50, mixed_precision: true}
decoding: {beam: 1, max_tokens: 142, block_trigrams: false}  # blocking forces misspellings; repeats are dropped later
pipeline: {words: 60}
