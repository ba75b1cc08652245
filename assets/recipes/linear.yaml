# A linear probe for each side, with a deviation and gates: what BSEAN+ is held against.
architecture: linear
backbones:
  text: &siglip
    id: google/siglip2-base-patch16-224
    revision: 75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2
    megabytes: 1501
  image: *siglip
# As the fit check reads a post, so that the two share their encodings.
preprocessing: {max_tokens: 64, lowercase: true, plain_words: true}
training:
  learning_rate: 0.02
  gate_learning_rate: 0.1
  weight_decay: 0
  batch_size: 128
  draws_per_photo: 2
  balance_events: true
  epochs: 5
  patience: 5
  reposts: true
  repost_penalty: 0.2
unsure: {leave_sources_out: true}
