# USS with a plain topic model of the document in the UTM's place.
model: {unified_topics: false}
