title: Table B6. LFW, by training images a person
data: [LFW]
methods: [crc, lrc, esrc, tptsr, slc-adl, two-step-lsrc, h-crc, frontal-crc, deep-crc]
columns:
  θ=1: theta=1
  θ=2: theta=2
  θ=3: theta=3
  θ=4: theta=4
