# Table 8 of Zhu et al. (2021).
name: film
nouns: [film, movie]
role_lists: {Cast: The film stars}
topics:
  Cast: [Cast, Casting]
  Plot: [Plot, Synopsis, Plot summary]
  Production: [Production, Filming, Development]
  Reception: [Reception, Critical reception, Critical response, Awards, Accolades, Awards and nominations]
  Box office: [Box office]
