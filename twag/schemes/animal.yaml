# Table 8 of Zhu et al. (2021).
name: animal
nouns: [species]
topics:
  Distribution: [Distribution]
  Taxonomy: [Taxonomy, Species, Subspecies, Classification]
  Description: [Description, Habitat, Ecology, Behaviour, Biology, Diet, Feeding, Breeding, Reproduction, Life cycle]
  Conservation status: [Status, Conservation, Conservation status]
