base: ../uss_paper.yaml
model: {document_tokens: 600, side_tokens: 10, summary_tokens: 65}
decoding: {min_tokens: 30, max_tokens: 65}
