title: Fig. B7. H-CRC, by share of samples eliminated
panels:
  FRGC or LFW: [FRGC theta=10 repeats=3, LFW theta=4 repeats=3]
  PIE: [pie-b theta=5 repeats=3]
methods: [h-crc]
columns:
  10%: classifier.keep=0.9
  20%: classifier.keep=0.8
  30%: classifier.keep=0.7
  40%: classifier.keep=0.6
  50%: classifier.keep=0.5
  60%: classifier.keep=0.4
  70%: classifier.keep=0.3
  80%: classifier.keep=0.2
  90%: classifier.keep=0.1
figure: lines
note: The paper gives neither θ nor numbers for this figure.
