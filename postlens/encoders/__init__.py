"""From a post to the features that a network reads: pretrained backbones, the captioner and the caches."""
