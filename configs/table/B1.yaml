title: Table B1. ORL, by training images a person
data: [ORL repeats=20]
methods: [clda, lpp, mfa, olpp, sodsp, crc, lrc, src, esrc, tptsr, slc-adl, two-step-lsrc, dsrl2,
  h-crc, h2-crc, procrc, nrc, kernel-crc, frontal-crc, deep-crc]
columns:
  θ=2: theta=2
  θ=3: theta=3
  θ=4: theta=4
