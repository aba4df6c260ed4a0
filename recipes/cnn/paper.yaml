base: ../uss_paper.yaml
model: {document_tokens: 750, side_tokens: 70, summary_tokens: 50}
decoding: {min_tokens: 30, max_tokens: 50}
