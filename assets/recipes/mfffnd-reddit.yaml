# MFFFND-Co on Fakeddit, with frozen backbones, for a laptop.
extends: mfffnd
# Its titles have no capitals, digits or punctuation, so every later input is cleaned to match.
preprocessing: {lowercase: true, letters_only: true}
# Most of its PNGs are fake, so each photo must get the answer of a copy that was resized and saved anew.
training: {patience: 2, reposts: true, repost_penalty: 1}
