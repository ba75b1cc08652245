# MFFFND-Co with frozen backbones, for a laptop and your own posts.
architecture: mfffnd
backbones:
  text:
    id: google-bert/bert-base-multilingual-cased
    revision: 3f076fdb1ab68d5b2880cb87a0886f315b8146f8
    megabytes: 714
  image:
    id: timm/resnet50.a1_in1k
    revision: 767268603ca0cb0bfe326fa87277f19c419566ef
    megabytes: 102
  captioner:
    id: HuggingFaceTB/SmolVLM-256M-Instruct
    revision: d039ab0d4b9311b617e8ffec1d06c8464364aeb3
    megabytes: 513
training: {learning_rate: 3.0e-4}
