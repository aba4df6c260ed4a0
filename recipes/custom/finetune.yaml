output: runs/custom
data: {train: train.jsonl}
model: {backbone: facebook/bart-base, guided_layers: 2, graph: {layers: 1}, topics: {count: 50}}
training: {epochs: 3, batch_size: 8, warmup: 20, validate_every: 500}
decoding: {beam: 1}
