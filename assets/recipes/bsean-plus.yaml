# Our own detector, on MediaEval 2016 and Fakeddit together.
architecture: bsean-plus
backbones:
  text: &siglip
    id: google/siglip2-base-patch16-224
    revision: 75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2
    megabytes: 1501
  image: *siglip
preprocessing:
  max_tokens: 64
  # Fakeddit has thumbnails, and titles with no capitals, digits or punctuation. Either would give the source away.
  image_detail: 112
  lowercase: true
  letters_only: true
network:
  fake_cues:
    - a photoshopped fake image
    - a viral hoax photo
    - a funny meme
    - an amazing unbelievable photo
    - a digitally manipulated composite picture
    - a strange creature
  real_cues:
    - a press photo from a news report
    - breaking news police and officials at the scene
    - an amateur phone photo of a street
    - a crowd of people at a rally
    - live television news coverage
    - an ordinary snapshot
training:
  learning_rate: 0.02
  weight_decay: 0
  batch_size: 128
  draws_per_photo: 8
  epochs: 4
  reposts: true
  repost_penalty: 0.6
