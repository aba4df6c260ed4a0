# USS without the triplet loss.
model: {triplet_weight: 0}
