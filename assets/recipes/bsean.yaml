# BSEAN with frozen backbones, for a laptop and your own posts.
architecture: bsean
backbones:
  text:
    id: google-bert/bert-base-multilingual-cased
    revision: 3f076fdb1ab68d5b2880cb87a0886f315b8146f8
    megabytes: 714
  image:
    id: timm/swin_tiny_patch4_window7_224.ms_in1k
    revision: 4cc3a7275b50b53a7bec45f32c236ebe64227cff
    megabytes: 114
network:
  dropout: 0.3
  # A tenth of the paper's. At full weight the cycle loss drowns the labels for the few epochs that the data allows.
  lambda_vt: 0.2
  lambda_tv: 0.1
training: {learning_rate: 3.0e-4, gate_learning_rate: 0.03}
