base: ../uss_paper.yaml
model:
  backbone: google-bert/bert-base-chinese
  document_tokens: 200
  summary_tokens: 50
  vision: {frames: 125}
decoding: {min_tokens: 10, max_tokens: 50}
pipeline: {language: zh}
