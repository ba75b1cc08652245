# MCAN with frozen backbones, for a laptop and your own posts.
extends: mfffnd
architecture: mcan
backbones: {captioner: null}
