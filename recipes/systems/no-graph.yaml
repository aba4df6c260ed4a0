# USS without the graph encoder.
model: {graph: {layers: 0}}
