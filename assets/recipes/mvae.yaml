# MVAE with frozen backbones, for a laptop and your own posts.
extends: mfffnd
architecture: mvae
backbones: {captioner: null}
