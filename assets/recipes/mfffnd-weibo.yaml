# MFFFND-Co on Weibo, for a laptop. A sixth of the training photos, drawn with a fixed seed, validate.
extends: mfffnd
backbones:
  text: {id: google-bert/bert-base-chinese, revision: 8f23c25b06e129b6c986331a13d8d025a92cf0ea, megabytes: 412}
