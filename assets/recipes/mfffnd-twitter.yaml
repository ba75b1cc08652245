# MFFFND-Co on MediaEval 2016, for a laptop. SigLIP 2 reads the photo.
extends: mfffnd
backbones:
  image:
    id: google/siglip2-base-patch16-224
    revision: 75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2
    megabytes: 1501
network: {standardise_regions: true}
training: {draws_per_photo: 2, balance_events: true, epochs: 6, patience: 6, monitor: macro_f1}
