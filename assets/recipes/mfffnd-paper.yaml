# MFFFND-Co as published (Sec. 4.2), for a GPU. The paper gives no learning rate or patience, so BSEAN's stand in.
architecture: mfffnd
backbones:
  text:
    id: google-bert/bert-base-multilingual-cased
    revision: 3f076fdb1ab68d5b2880cb87a0886f315b8146f8
    fine_tune: true
  image:
    id: timm/vgg19.tv_in1k
    fine_tune: true
  captioner:
    id: HuggingFaceTB/SmolVLM-256M-Instruct
    revision: d039ab0d4b9311b617e8ffec1d06c8464364aeb3
    megabytes: 513
training:
  learning_rate: 2.0e-5
  weight_decay: 0  # which makes AdamW the paper's Adam
  batch_size: 64
  accumulate: 4  # for a card of 16 GB; on a larger one, 1 is faster
  epochs: 120
  patience: 10
  monitor: macro_f1
  max_posts_per_photo: null
  draws_per_photo: null
