architecture: averager
backbones:
  text: {id: google-bert/bert-base-multilingual-cased}
  image: {id: timm/swin_tiny_patch4_window7_224.ms_in1k}
training: {learning_rate: 0.003, epochs: 10}
