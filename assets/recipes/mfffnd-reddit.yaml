# MFFFND-Co on Fakeddit, with frozen backbones, for a laptop.
extends: mfffnd
# Its titles have no capitals, digits or punctuation, so every later input is cleaned to match.
preprocessing: {lowercase: true, letters_only: true}
# Most of its PNGs are fake, so the network is shown only copies that were resized and saved anew.
training: {patience: 2, reposts: only}
