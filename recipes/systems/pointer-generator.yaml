# The pointer-generator of See et al. (2017).
kind: pointer-generator
decoding: {max_tokens: null}
