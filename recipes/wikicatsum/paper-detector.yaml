# Stage one, as in section 5.1 of the TWAG paper. The batch size is ours.
kind: twag-detector
model: {encoder: albert/albert-base-v2, tokens: 128}
data: {valid_rows: 2000}
training: {epochs: 4, batch_size: 32, learning_rate: 0.00003, pretrained_learning_rate: 0.00003, keep: 1}
