# BSEAN on Fakeddit, with frozen backbones, for a laptop.
extends: bsean-twitter
# Its titles have no capitals, digits or punctuation, so every later input is cleaned to match.
preprocessing: {lowercase: true, letters_only: true}
training: {draws_per_photo: 1, photo_swap: 0, patience: 2}
