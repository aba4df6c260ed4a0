base: ../uss_tiny.yaml
model: {backbone: google-bert/bert-base-chinese, frozen: true, vision: {frames: 4}}
pipeline: {language: zh}
