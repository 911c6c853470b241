# @package _global_
defaults:
  - override /augment: aligned
  - override /features: dlib
  - override /classifier: svm
method: {name: cnn-svm, label: "{network}-SVM", published: VGG-SVM}
