# MFFFND-Co on Weibo, for a laptop. SigLIP 2 reads the photo.
extends: mfffnd
backbones:
  text: {id: google-bert/bert-base-chinese, revision: 8f23c25b06e129b6c986331a13d8d025a92cf0ea, megabytes: 412}
  image:
    id: google/siglip2-base-patch16-224
    revision: 75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2
    megabytes: 1501
training: {epochs: 6, patience: 3}
