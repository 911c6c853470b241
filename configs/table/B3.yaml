title: Table B3. GT, by training images a person
data: [GT]
methods: [crc, lrc, esrc, rrc, rcr, tptsr, slc-adl, two-step-lsrc, l1ls, homotopy, dalm, fista,
  dsrl2, h-crc, h2-crc, procrc, nrc, kernel-crc, frontal-crc, deep-crc]
columns:
  θ=3: theta=3
  θ=4: theta=4
  θ=5: theta=5
