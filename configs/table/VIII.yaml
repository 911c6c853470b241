title: Table VIII. FERET, by training images a person
data: [FERET]
methods: [src, crc, lrc, tptsr, esrc, cffr, sfrc, pca-lda, clda, 3dpd-crc, frontal-crc, deep-crc]
row_keys:
  src: elimination=all
  crc: elimination=all
  3dpd-crc: elimination=all
columns:
  θ=2: theta=2
  θ=3: theta=3
note: >-
  The paper cites CLDA for its PCA+LDA row, so both readings are shown.
