# BSEAN on MediaEval 2016, for a laptop. SigLIP 2 reads the photo, and the widths are a quarter of the paper's.
extends: bsean
backbones:
  image:
    id: google/siglip2-base-patch16-224
    revision: 75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2
    megabytes: 1501
network: {width: 64, heads: 4, filters: 32, feed_forward_width: 128}
training: {draws_per_photo: 2, balance_events: true, epochs: 6, patience: 6, monitor: macro_f1}
