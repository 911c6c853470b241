title: Table IV. ORL, by training images a person
data: [ORL]
methods: [src, crc, lrc, sda-l2, tptsr, esrc, cffr, sfrc, 3dpd-crc, frontal-crc, deep-crc]
row_keys:
  src: elimination=all
  crc: elimination=all
  3dpd-crc: elimination=all
columns:
  θ=2: theta=2
  θ=3: theta=3
