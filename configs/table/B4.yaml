title: Table B4. PIE, by training images a person
data: [pie-b]
methods: [crc, lrc, esrc, tptsr, slc-adl, two-step-lsrc, h-crc, frontal-crc, deep-crc]
columns:
  θ=5: theta=5
  θ=10: theta=10
  θ=15: theta=15
