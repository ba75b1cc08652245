# BSEAN as published (Sec. 4.1, 4.2), for a GPU. The network's defaults are the paper's.
architecture: bsean
backbones:
  text:
    id: google-bert/bert-base-multilingual-cased
    revision: 3f076fdb1ab68d5b2880cb87a0886f315b8146f8
    fine_tune: true
  image:
    id: timm/swin_tiny_patch4_window7_224.ms_in1k
    revision: 4cc3a7275b50b53a7bec45f32c236ebe64227cff
    fine_tune: true
preprocessing: {letters_only: true, drop_stop_words: true}
training:
  learning_rate: 2.0e-5
  batch_size: 64
  accumulate: 4  # for a card of 16 GB; on a larger one, 1 is faster
  epochs: 100
  patience: 10
  monitor: macro_f1
  max_posts_per_photo: null
  draws_per_photo: null
