# Table 8 of Zhu et al. (2021).
name: company
nouns: [company, firm]
topics:
  History: [History, Company history, Ownership]
  Product: [Products, Services, Destinations, Products and services, Technology]
  Location: [Fleet, Operations, Subsidiaries, Locations]
  Reception: [Awards, Controversies, Controversy, Criticism, Accidents and incidents, Reception]
