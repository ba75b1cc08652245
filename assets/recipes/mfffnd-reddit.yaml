# MFFFND-Co on Fakeddit, with frozen backbones, for a laptop.
extends: mfffnd
# Its titles have no capitals, digits or punctuation, so every later input is cleaned to match.
preprocessing: {lowercase: true, letters_only: true}
training: {patience: 2}
