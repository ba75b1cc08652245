# Our own detector, on Fakeddit, MediaEval 2016 and PHEME's news together, with CASIA's masks.
architecture: bsean-plus
backbones:
  text: &siglip
    id: google/siglip2-base-patch16-224
    revision: 75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2
    megabytes: 1501
  image: *siglip
# As the fit check reads a post, so that the two share their encodings.
preprocessing: {max_tokens: 64, lowercase: true, plain_words: true}
training:
  learning_rate: 0.00005
  head_learning_rate: 0.004
  gate_learning_rate: 0.02
  weight_decay: 0
  batch_size: 32
  # So MediaEval's few photos, each with many posts, are drawn twice as often as Fakeddit's.
  max_posts_per_photo: 2
  draws_per_photo: null
  balance_events: true
  epochs: 3
  patience: 3
  reposts: true
  repost_share: 0.25
  repost_penalty: 0.2
  pastes: 0.5
unsure: {leave_sources_out: true}
