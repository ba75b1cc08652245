# BSEAN on Fakeddit, with frozen backbones, for a laptop.
extends: bsean
# Its titles have no capitals, digits or punctuation, so every later input is cleaned to match.
preprocessing: {lowercase: true, letters_only: true}
# A quarter of the paper's widths. At full width, 1,090 posts leave it short of a linear probe.
network: {width: 64, heads: 4, filters: 32, feed_forward_width: 128, dropout: 0.5}
training: {learning_rate: 2.0e-4, patience: 2}
