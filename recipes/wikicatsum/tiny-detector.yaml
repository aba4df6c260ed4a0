base: paper-detector.yaml
model: {encoder: sentence-transformers/all-MiniLM-L6-v2, tokens: 32}
training: {epochs: null, steps: 2, batch_size: 4}
